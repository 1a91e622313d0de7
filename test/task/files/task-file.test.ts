import { expect, test } from "vitest";
import { stringify } from "yaml";
import { loadTasks } from "../../../src/index.ts";
import { ROOT } from "../../helpers/cli.ts";
import { evalJob } from "../../helpers/eval-job.ts";
import { workspace } from "../../helpers/fixtures.ts";

const model = { provider: "openai-compatible", name: "m", baseUrl: "http://127.0.0.1:9/v1" };
const load = (files, name = Object.keys(files)[0]) => loadTasks(workspace(files).path(name));
const yaml = (changes) => stringify(evalJob({ model, ...changes }));

test.each([
  ["YAML", { "t.yaml": yaml() }],
  ["YAML with an empty section", { "t.yaml": `${yaml()}scheduler:\n` }],
  ["YAML from Windows", { "t.yml": `\ufeff${yaml().replaceAll("\n", "\r\n")}` }],
  ["JSON", { "t.json": `\ufeff${JSON.stringify(evalJob({ model }), null, "\t")}` }],
  [
    "YAML with its schema in a file",
    { "a/t.yaml": yaml({ schema: "s.json" }), "a/s.json": evalJob().schema },
  ],
  [
    "TypeScript",
    {
      "t.ts": `import { defineTask } from "${ROOT}dist/index.js";\nconst d: any = ${JSON.stringify(evalJob({ model }))};\nexport default defineTask(d);`,
    },
  ],
])("reads %s", async (_form, files) => {
  const [task, ...others] = await load(files);
  expect(others).toEqual([]);
  expect(task.limits).toEqual({
    maxAttempts: 2,
    deadline: 10_000,
    maxDispatches: 0,
    maxTransportRetries: 2,
    maxEvidenceActions: 1,
  });
  expect(task.schemaFor().json).toEqual(evalJob().schema);
});

test.each([
  [{ limits: { maxAttempts: 0 } }, "limits.maxAttempts: use at least 1; got 0"],
  [{ limits: { maxAttempts: "2" } }, 'limits.maxAttempts: expected number, got "2"'],
  [{ limits: { deadline: "soon" } }, "limits.deadline: write a duration such as 10s"],
  [{ limits: { deadline: "-5s" } }, "limits.deadline: write a duration"],
  [{ limits: { deadline: 0 } }, "limits.deadline: use more than 0"],
  [
    { limits: { maxAtempts: 2 } },
    'limits: unknown field "maxAtempts"; the fields are maxAttempts,',
  ],
  [{ prompt: undefined }, "prompt: is missing"],
  [{ prompt: "Do {{goal}}" }, "prompt: {{goal}} names nothing; write {{input.goal}}"],
  [{ schema: undefined }, "schema: is missing"],
  [{ schema: { type: "strng" } }, "schema: "],
  [{ schema: "gone.json" }, "schema: ENOENT"],
  [
    { model: { ...model, provider: "ollama" } },
    "model.provider: use one of openai, anthropic, openai-compatible",
  ],
  [{ model: { ...model, baseUrl: undefined } }, "model.baseUrl: is missing"],
  [{ policy: [{ code: "x", path: "split", allow: true }] }, "policy.0.path: use a JSON Pointer"],
  [
    { policy: [{ code: "x", path: "/splitt", allow: true }] },
    'policy: the schema has no field "splitt"; did you mean /split?',
  ],
  [
    { policy: [{ code: "x", path: "/split", allow: { equals: "dev" } }] },
    'policy: the unknown keyword "equals" checks nothing',
  ],
  [{ scheduler: { type: "ftp" } }, "scheduler.type: use one of http, local"],
  [{ scheduler: { type: "local", command: "ls -l" } }, "scheduler.command: expected a list"],
  [
    { scheduler: { type: "kubernetes", manifest: { kind: "Pod" } } },
    "scheduler: manifest: kind: use one of Job",
  ],
  [{ plan: { root: ".", scope: ["src"] } }, "prompt: plan replaces it"],
  [
    { schema: { type: "object", requierd: ["a"] } },
    'schema: the unknown keyword "requierd" checks nothing; did you',
  ],
])("names the file, the field and the fix for %j", async (changes, message) => {
  const error = await load({ "t.yaml": yaml(changes) }).catch((thrown) => thrown);
  expect(error).toMatchObject({
    name: "UsageError",
    message: expect.stringContaining(`t.yaml: ${message}`),
  });
  expect(error.message).not.toContain("\n");
});

test.each([
  { apiKey: "sk-secret" },
  { apiKeyEnv: "sk-secret" },
  { baseUrl: "http://me:sk-secret@127.0.0.1" },
])("refuses %j without repeating it", async (field) => {
  const error = await load({ "t.yaml": yaml({ model: { ...model, ...field } }) }).catch(
    (thrown) => thrown,
  );
  expect(error.message).toMatch(/t.yaml: model/);
  expect(error.message).not.toContain("sk-secret");
});

test("names the line of broken YAML", async () => {
  await expect(load({ "t.yaml": "name: a\nname: b\n" })).rejects.toThrow(/t.yaml: .* line 2/);
});

test("a template takes the input as text, and leaves other braces alone", async () => {
  const [task] = await load({
    "t.yaml": yaml({ prompt: '{{ input.a.b }} {{input.list}} like {"x": {"y": 1}}' }),
  });
  const [{ content }] = await task.promptFor({ A: { b: "<b>$& {{input.list}}" }, list: [1] });
  expect(content).toBe('<b>$& {{input.list}} [1] like {"x": {"y": 1}}');
});

const latin1 = (text) => Buffer.from(text, "latin1");

test.each([
  [{ "t.yaml": latin1(yaml({ prompt: "Café {{input}}" })) }, "t.yaml: the file is not UTF-8"],
  [{ "t.yaml": Buffer.from(`\ufeff${yaml()}`, "utf16le") }, "t.yaml: the file is not UTF-8"],
  [{ "t.mjs": latin1('export const word = "café";') }, "t.mjs: the file is not UTF-8"],
  [
    { "t.yaml": yaml({ schema: "s.json" }), "s.json": latin1('{"enum": ["café"]}') },
    "t.yaml: schema: the file is not UTF-8",
  ],
])("refuses text that is not UTF-8 (%#)", async (files, message) => {
  await expect(load(files)).rejects.toThrow(message);
});

const MANIFEST = `kind: Job
spec:
  template:
    spec:
      hostNetwork: yes
      automountServiceAccountToken: off
      activeDeadlineSeconds: 1_000
      volumes: [{ name: key, secret: { defaultMode: 0400 } }]
      containers: [{ name: c, args: [2026-01-02, 12:30, "0400", 'no', 1.2.3] }]
`;
const withManifest = (manifest) =>
  `${yaml({ prompt: "no" })}scheduler:\n  type: kubernetes\n  manifest: ${manifest}`;

test.each([
  ["inline", { "t.yaml": withManifest(`\n${MANIFEST}`.replaceAll("\n", "\n    ")) }],
  ["by path", { "t.yaml": withManifest("job.yaml"), "job.yaml": `---\n${MANIFEST}---\n` }],
])("a manifest given %s means what it means to kubectl", async (_how, files) => {
  const [{ definition }] = await load(files);
  expect(definition.prompt).toBe("no");
  expect(definition.scheduler.manifest.spec.template.spec).toEqual({
    hostNetwork: true,
    automountServiceAccountToken: false,
    activeDeadlineSeconds: 1000,
    volumes: [{ name: "key", secret: { defaultMode: 256 } }],
    containers: [{ name: "c", args: ["2026-01-02", "12:30", "0400", "no", "1.2.3"] }],
  });
});

test("a manifest file holds one document", async () => {
  const files = { "t.yaml": withManifest("job.yaml"), "job.yaml": `${MANIFEST}---\n${MANIFEST}` };
  await expect(load(files)).rejects.toThrow("scheduler.manifest: the file holds 2 documents");
});
