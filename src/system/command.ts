import { execFile, type ExecFileOptions } from "node:child_process";

interface CommandResult {
  ok: boolean;
  /** False if the program could not be started at all. */
  started: boolean;
  stdout: string;
  /** What it wrote to stderr, or why it did not run. */
  problem: string;
}

/** Runs a program, without a shell, and reports how it went instead of throwing. */
export function runCommand(
  file: string,
  args: string[],
  {
    input,
    ...options
  }: Pick<ExecFileOptions, "cwd" | "env" | "signal" | "timeout"> & { input?: string } = {},
): Promise<CommandResult> {
  return new Promise((resolve) => {
    const child = execFile(
      file,
      args,
      { ...options, maxBuffer: Infinity, killSignal: "SIGKILL" },
      (error, stdout, stderr) =>
        resolve({
          ok: !error,
          started: child.pid !== undefined,
          stdout,
          problem: stderr.trim() || (error?.message ?? ""),
        }),
    );
    child.stdin?.on("error", () => {}).end(input);
  });
}

/** For look-ups, where any failure is just an error. */
export async function outputOf(...command: Parameters<typeof runCommand>): Promise<string> {
  const result = await runCommand(...command);
  if (!result.ok) throw new Error(`${command[0]}: ${result.problem}`);
  return result.stdout;
}
