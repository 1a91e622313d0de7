import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const CLI = `${ROOT}dist/cli/main.js`;

/** Starts a program. `done` gives `{code, stdout, stderr}`, and `output` the same while it runs. */
export function launch(file, args, { env, cwd, stdin, user } = {}) {
  const child = spawn(file, args, { cwd, uid: user, gid: user, env: { ...process.env, ...env } });
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"])
    child[stream].setEncoding("utf8").on("data", (text) => (output[stream] += text));
  child.stdin.on("error", () => {}).end(stdin);
  const done = once(child, "close").then(([code]) => ({ code, ...output }));
  const said = (pattern) =>
    new Promise((resolve, reject) => {
      const look = () => pattern.test(output.stdout) && resolve(pattern.exec(output.stdout));
      child.stdout.on("data", look);
      look();
      done.then(
        ({ stderr }) => reject(new Error(`it ended without saying ${pattern}: ${stderr}`)),
        reject,
      );
    });
  return { child, output, done, said, kill: (signal = "SIGKILL") => (child.kill(signal), done) };
}

export const launchCli = (args, options) => launch(process.execPath, [CLI, ...args], options);
