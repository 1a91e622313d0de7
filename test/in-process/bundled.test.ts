// `mendloop/local` as it is built, and as a user's bundler packs it.
import { readdirSync } from "node:fs";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { launch, ROOT } from "../helpers/cli.ts";
import { model, workspace } from "../helpers/fixtures.ts";

/** Each call needs something that loads late. A timer left behind would hold the process for an hour. */
const PROGRAM = `
  import { mend } from "mendloop/local";
  import { z } from "zod/v3";
  const model = { provider: "openai-compatible", name: "mock", baseUrl: process.argv[2] };
  const usual = { model, schema: { type: "object" }, prompt: "Go", limits: { deadline: "1h" } };
  const calls = [
    { prompt: "{{input | upcase}}", input: "a template" },
    { schema: z.object({ type: z.string() }) },
    { schema: { $ref: "https://json-schema.org/draft/2020-12/schema" } },
    { schema: { properties: { type: { pattern: "^(?i:STRING)$" } } } },
    { model: { ...model, provider: "openai", name: "gpt-4o-mini" } },
    { model: { ...model, provider: "not-installed" } },
  ];
  Promise.all(calls.map((call) => mend({ ...usual, ...call }).catch((error) => error))).then((ends) =>
    console.log(JSON.stringify(ends.map((end) => end.name ?? end.message ?? end.status))),
  );`;

test.each([
  ["esm", "app.mjs"],
  ["cjs", "app.cjs"],
])("it runs from an esbuild bundle in %s, writes nothing and exits", async (format, name) => {
  const server = await model(() => '{"type": "string"}');
  const { cwd, path } = workspace();
  const { errors, metafile } = await build({
    stdin: { contents: PROGRAM, resolveDir: ROOT },
    bundle: true,
    platform: "node",
    format,
    outfile: path(name),
    metafile: true,
    logLevel: "silent",
  });
  expect(errors).toEqual([]);
  expect(Object.keys(metafile.inputs).filter((file) => file.includes("temporal"))).toEqual([]);

  const env = { OPENAI_API_KEY: "none", HOME: cwd };
  const ran = await launch(process.execPath, [name, server.baseUrl], { cwd, env }).done;
  expect(ran).toEqual({
    code: 0,
    stderr: "",
    stdout: `${JSON.stringify([...Array(5).fill("accepted_draft"), "UsageError"])}\n`,
  });
  expect(readdirSync(cwd)).toEqual([name]);
});

test("its UsageError is the one that the main entry exports", async () => {
  const program = `
    const [local, main] = [await import("mendloop/local"), await import("mendloop")];
    console.log((await local.mend({}).catch((error) => error)) instanceof main.UsageError);`;
  const args = ["--input-type=module", "--eval", program];
  expect((await launch(process.execPath, args, { cwd: ROOT }).done).stdout).toBe("true\n");
});

test("its value is typed from its schema or its tools", async () => {
  const flags = "--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --types node";
  const args = ["tsc", ...flags.split(" "), "test/in-process/types.ts"];
  expect(await launch("npx", args, { cwd: ROOT }).done).toMatchObject({ code: 0, stdout: "" });
});

test("an uncaught mistake in the options prints its message, and no wall of code", async () => {
  const program = 'await (await import("mendloop/local")).mend({ promt: "Hi" })';
  const args = ["--input-type=module", "--eval", program];
  const { stderr } = await launch(process.execPath, args, { cwd: ROOT }).done;
  expect(stderr).toContain('unknown field "promt"');
  expect(stderr.length).toBeLessThan(3000);
});
