import { SingleBar } from "cli-progress";
import type { ResultsFile } from "../batch/results-file.ts";

export const countsOf = ({ counts }: ResultsFile) =>
  `${counts.accepted_draft + counts.dispatched} valid, ${counts.repair_exhausted} stopped, ${counts.failed} failed`;

/** A bar on a terminal, and a line every ten seconds anywhere else. */
export function progressBar(file: ResultsFile, total: number): { update(): void; stop(): void } {
  const began = Date.now();
  let done = 0;
  const bar = new SingleBar({
    stream: process.stderr,
    noTTYOutput: true,
    notTTYSchedule: 10_000,
    barsize: 24,
    gracefulExit: false,
    format: ({ barsize = 24 }, { value }) => {
      const rate = (done * 1000) / Math.max(Date.now() - began, 1);
      const filled = Math.round((value / total) * barsize);
      const left = done === 0 ? "?" : clock((total - value) / rate);
      const speed = rate >= 100 ? Math.round(rate) : rate.toPrecision(2);
      return `${"█".repeat(filled).padEnd(barsize, "░")} ${value}/${total}  ${speed} items/s  ${left} left  ${countsOf(file)}`;
    },
  });
  bar.start(total, file.items.size);
  return {
    update() {
      done += 1;
      bar.update(file.items.size);
    },
    stop: () => bar.stop(),
  };
}

function clock(seconds: number): string {
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  return hours > 0
    ? `${hours}h${minutes}m`
    : `${minutes > 0 ? `${minutes}m` : ""}${Math.round(seconds % 60)}s`;
}
