// The examples in the README and the docs, run against a mock model.
import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
} from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { loadTasks } from "../src/index.ts";
import { CLI, launch, ROOT } from "./helpers/cli.ts";
import { evalJob, VALID } from "./helpers/eval-job.ts";
import { model, workspace } from "./helpers/fixtures.ts";

const OLLAMA = "http://127.0.0.1:11434/v1";
const PAGES = [
  "README.md",
  ...readdirSync(`${ROOT}docs`, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const textOf = (page) => readFileSync(ROOT + page, "utf8");
const blocksIn = (language) =>
  PAGES.flatMap((page) =>
    [...textOf(page).matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map(
      ([, code]) => ({ page, code }),
    ),
  );

/** A folder like a clone, whose examples call the mock instead of Ollama. */
async function clone() {
  const server = await model(({ raw }) =>
    raw.includes("verdict") ? '{"reason": "-", "verdict": "pass"}' : VALID,
  );
  const folder = workspace(
    { "package.json": { type: "module" }, "bin/npx": `#!/bin/sh\nshift; exec node ${CLI} "$@"\n` },
    { embedded: true },
  );
  const mocked = (text) =>
    text.replaceAll(OLLAMA, server.baseUrl).replace("root: ../..", `root: ${ROOT}`);
  chmodSync(folder.path("bin/npx"), 0o755);
  cpSync(`${ROOT}examples`, folder.path("examples"), { recursive: true });
  for (const task of ["eval-job", "extract", "judge", "plan"].map(
    (name) => `examples/${name}/task.yaml`,
  ))
    folder.write(task, mocked(folder.read(task)));
  mkdirSync(folder.path("node_modules"));
  symlinkSync(ROOT, folder.path("node_modules/mendloop"));
  for (const name of ["zod", "@types"])
    symlinkSync(`${ROOT}node_modules/${name}`, folder.path(`node_modules/${name}`));
  const sh = (command) =>
    launch("sh", ["-c", command], {
      cwd: folder.cwd,
      env: { ...folder.env, PATH: `${folder.path("bin")}:${process.env.PATH}` },
    }).done;
  return { ...folder, mocked, sh };
}

test.each(blocksIn("ts"))("$page: the TypeScript compiles and runs", async ({ code }) => {
  const { write, mocked, sh } = await clone();
  write("example.ts", mocked(code));
  const tsc = `${ROOT}node_modules/.bin/tsc example.ts --strict --skipLibCheck --module nodenext --types node`;
  expect(await sh(`${tsc} && node example.js`)).toMatchObject({
    code: 0,
    stderr: "",
    stdout: expect.not.stringMatching(/failed|exhausted|run again|Raise |Fix /),
  });
});

test.each(blocksIn("sh").filter(({ code }) => code.includes("npx mendloop")))(
  "$page: the commands run",
  async ({ code }) => {
    const { sh, mocked } = await clone();
    const baseUrl = mocked(OLLAMA);
    // What `init` writes names Ollama's own address.
    const callsModel = (command) => / (run|batch) grading\//.test(command);
    for (const command of code.split("\n").filter((line) => line.includes("npx mendloop"))) {
      expect({
        command,
        ...(await sh(`${command}${callsModel(command) ? ` --base-url ${baseUrl}` : ""}`)),
      }).toMatchObject({
        command,
        code: expect.toBeOneOf([0, 3]),
      });
    }
  },
);

test.each(blocksIn("yaml"))("$page: the task loads", async ({ code }) => {
  const task = { ...evalJob({ model: { provider: "openai", name: "any" } }), ...parse(code) };
  expect(await loadTasks(workspace({ "task.json": task }).path("task.json"))).toHaveLength(1);
});

test.each(PAGES)("%s links only to files and headings that exist", (page) => {
  const anchorsOf = (text) =>
    [...text.matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replaceAll(/[^\w ]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = [...textOf(page).matchAll(/]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].filter(
    ([, file, anchor]) => {
      const target = file ? `${dirname(page)}/${file}` : page;
      return anchor ? !anchorsOf(textOf(target)).includes(anchor) : !existsSync(ROOT + target);
    },
  );
  expect(broken.map(([link]) => link)).toEqual([]);
});
