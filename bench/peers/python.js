import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const python = spawn(here(".venv/bin/python"), [here("python_peers.py")], {
  stdio: ["pipe", "pipe", "ignore"],
});
const waiting = [];
createInterface(python.stdout).on("line", (line) => {
  const { id, ...result } = JSON.parse(line);
  waiting[id](result);
});

function contestant(peer) {
  const prepare = (task) => (prompt) =>
    new Promise((resolve) => {
      const id = waiting.push(resolve) - 1;
      python.stdin.write(`${JSON.stringify({ id, peer, task, prompt })}\n`);
    });
  return { prepare, reader: (task) => prepare({ ...task, readOnly: true }) };
}

export const pydanticAi = contestant("pydantic-ai");
export const instructor = contestant("instructor");
