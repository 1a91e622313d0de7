import { x } from "tinyexec";
import { messageOf } from "./errors.ts";

interface CommandOptions {
  cwd?: string;
  /** The program's whole environment. Default: this process's. */
  env?: NodeJS.ProcessEnv;
  stdin?: string;
  signal?: AbortSignal;
}

/** Runs a program with no shell. `problem` is what it wrote to stderr, or why it did not run. */
export async function runCommand(file: string, args: string[], options: CommandOptions = {}) {
  const { cwd, env, ...rest } = options;
  const nodeOptions = { cwd, env, killSignal: "SIGKILL" as const };
  const child = x(file, args, { ...rest, nodeOptions, nodePath: false, inheritEnv: !env });
  try {
    const { stdout, stderr, exitCode } = await child;
    const problem = stderr.trim() || `it ended with ${exitCode ?? "a signal"}`;
    return { ok: exitCode === 0, started: true, stdout, problem };
  } catch (error) {
    return { ok: false, started: child.pid !== undefined, stdout: "", problem: messageOf(error) };
  }
}

/** For look-ups, where any failure is just an error. */
export async function outputOf(...command: Parameters<typeof runCommand>): Promise<string> {
  const result = await runCommand(...command);
  if (!result.ok) throw new Error(`${command[0]}: ${result.problem}`);
  return result.stdout;
}
