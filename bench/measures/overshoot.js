import { setTimeout as sleep } from "node:timers/promises";
import { everyone, simulatedModel } from "../support/contestants.js";
import { fixed, show, spreadOf, timed } from "../support/measure.js";

const RUNS = 100;
const APART_MS = 80;

export default async function overshoot() {
  const { settings, ticket } = await simulatedModel();
  const contestants = Object.entries(await everyone(settings));
  const past = contestants.map(() => []);
  for (let round = -3; round < RUNS; round += 1) {
    for (const [index, [, run]] of contestants.entries()) {
      const ms = timed(() => run(ticket(() => ({ hang: true }))));
      if (round >= 0) past[index].push(ms.then((taken) => taken - settings.deadlineMs));
      await sleep(APART_MS);
    }
  }
  const spreads = await Promise.all(past.map(async (times) => spreadOf(await Promise.all(times))));
  show(`Time past a 10 s deadline until the caller has its stop, ${RUNS} runs`, [
    ["", "p50, ms", "p99, ms"],
    ...contestants.map(([name], index) => [
      name,
      fixed(spreads[index].p50),
      fixed(spreads[index].p99),
    ]),
  ]);
}
