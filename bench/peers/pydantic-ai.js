import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const python = spawn(here(".venv/bin/python"), [here("pydantic_peer.py")], {
  stdio: ["pipe", "pipe", "ignore"],
});
const waiting = [];
createInterface(python.stdout).on("line", (line) => {
  const { id, ...result } = JSON.parse(line);
  waiting[id](result);
});

export const prepare = (task) => (prompt) =>
  new Promise((resolve) =>
    python.stdin.write(`${JSON.stringify({ id: waiting.push(resolve) - 1, task, prompt })}\n`),
  );

export const reader = (task) => prepare({ ...task, readOnly: true });
