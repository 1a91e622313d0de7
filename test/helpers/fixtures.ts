// Things that a test opens, and that close when it ends.
import { randomUUID } from "node:crypto";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { inject, onTestFinished } from "vitest";
import { createClient } from "../../src/index.ts";
import { killServer } from "../../src/runtime/embedded/process.ts";
import { readState } from "../../src/runtime/embedded/state.ts";
import { launchCli } from "./cli.ts";
import { modelServer, schedulerServer } from "./servers.ts";

async function closing(opening) {
  const open = await opening;
  onTestFinished(() => open.close());
  return open;
}

export const model = (script, options) => closing(modelServer(script, options));
export const scheduler = (script) => closing(schedulerServer(script));
export const connection = () => ({ address: inject("temporal")?.address });
export const client = (options) => closing(createClient({ connection: connection(), ...options }));
export const unique = (name) => `${name}-${randomUUID().slice(0, 8)}`;
export const jsonl = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");
export const parseLines = (text) =>
  text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

export async function collect(iterable) {
  const all = [];
  for await (const each of iterable) all.push(each);
  return all;
}

/** A folder of files, in which the CLI runs against the shared server unless it is `embedded`. */
export function workspace(files = {}, { embedded = false } = {}) {
  const cwd = realpathSync(mkdtempSync(join(tmpdir(), "mendloop-test-")));
  const started = [];
  onTestFinished(async () => {
    await Promise.all(started.map((command) => command.kill()));
    // Killed commands leave their embedded server running.
    const server = readState(join(cwd, "home"));
    if (server) killServer(server);
    rmSync(cwd, { recursive: true, force: true });
  });
  const path = (name) => join(cwd, name);
  const write = (name, content) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(
      path(name),
      typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
    );
  };
  for (const [name, content] of Object.entries(files)) write(name, content);

  const env = {
    MENDLOOP_HOME: path("home"),
    TEMPORAL_ADDRESS: embedded ? undefined : inject("temporal")?.address,
  };
  const start = (args, options) => {
    const command = launchCli(typeof args === "string" ? args.split(" ") : args, {
      cwd,
      ...options,
      env: { ...env, ...options?.env },
    });
    started.push(command);
    return command;
  };
  const run = async (args, options) => {
    const result = await start(args, options).done;
    return Object.defineProperty(result, "json", { get: () => JSON.parse(result.stdout) });
  };
  const worker = async (args, options) => {
    const command = start(`worker ${args}`, options);
    await command.said(/Metrics: .*\n/);
    return command;
  };
  return {
    cwd,
    env,
    path,
    write,
    read: (name) => readFileSync(path(name), "utf8"),
    start,
    run,
    worker,
  };
}
