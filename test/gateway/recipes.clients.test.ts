// The recipes of docs/recipes.md, with the real clients. PYTHON must have requirements.txt installed.
import { readFileSync, symlinkSync } from "node:fs";
import { afterAll, beforeAll, expect, inject, test } from "vitest";
import { launch, launchCli, ROOT } from "../helpers/cli.ts";
import { workspace } from "../helpers/fixtures.ts";
import { KEY, RIGHT, WRONG } from "../helpers/gateway.ts";
import { modelServer } from "../helpers/servers.ts";

const PAGE = readFileSync(`${ROOT}docs/recipes.md`, "utf8");
const RECIPES = Array.from(
  PAGE.matchAll(/^## ([^\n]*).*?^```(\w+)\n(.*?)^```/gms),
  ([, title, language, code]) => ({ title, language, code }),
);

/** Each recipe runs once with each: it errs at first, it always errs, or its key is refused. */
const MODELS = ["careless", "hopeless", "locked"];
const OSLO = expect.stringMatching(/Oslo.*700000/);

/** What it prints with the careless model, and how many requests each model must get. */
const EXPECTED = {
  "OpenAI's Python SDK": { prints: [OSLO, OSLO, OSLO], requests: [6, 2, 1] },
  "OpenAI's Node SDK": { prints: [OSLO, OSLO], requests: [4, 2, 1] },
  instructor: { prints: [OSLO], requests: [2, 2, 1] },
  "pydantic-ai": { prints: [OSLO], requests: [2, 2, 1] },
  "The AI SDK": { prints: [OSLO, OSLO], requests: [4, 2, 1] },
  "Inspect AI": { prints: ["1.0"], requests: [3, 3, 1] },
  "A validator of your own": { prints: [OSLO], requests: [1, 1, 1] },
};

/** One process runs all three, as the clients are slow to import. */
const DRIVERS = {
  python: [
    process.env.PYTHON ?? "python3",
    "-c",
    `import runpy
for name in ${JSON.stringify(MODELS)}:
    try: runpy.run_path(name + ".py")
    except Exception as error: print(error)
    print("~~~")`,
  ],
  js: [
    process.execPath,
    "--input-type=module",
    "--eval",
    `for (const name of ${JSON.stringify(MODELS)}) {
      await import("./" + name + ".mjs").catch((error) => console.log(error.statusCode, error.message));
      console.log("~~~");
    }`,
  ],
};

function answerTo({ body: { model, tools, response_format: format }, key, raw }) {
  if (model === "locked") return { http: 401 };
  if (!tools && !format && !raw.includes("JSON")) return "Oslo.";
  const errs = model === "hopeless" || key.endsWith("/turn-1");
  if (raw.includes("census")) return errs ? "It stands." : RIGHT;
  if (raw.includes("grade")) return errs ? "GRADE: C" : '{"reason": "It is.", "grade": "C"}';
  const reply = errs ? WRONG : RIGHT;
  return tools ? { toolCalls: [{ name: tools[0].function.name, arguments: reply }] } : reply;
}

let mock, gateway, url;

beforeAll(async () => {
  mock = await modelServer(answerTo);
  const command = /^npx mendloop (.*)/m.exec(PAGE)[1].replace(/http\S+/, mock.baseUrl);
  gateway = launchCli([...command.split(" "), "--port=0"], {
    env: { MENDLOOP_SERVE_KEY: KEY, TEMPORAL_ADDRESS: inject("temporal").address },
  });
  [, url] = await gateway.said(/Base URL: (\S+)\n/);
});

afterAll(async () => {
  await gateway.kill();
  mock.close();
});

test.each(RECIPES)("$title gets valid values, and repeats no request", async (recipe) => {
  const { cwd, path, write } = workspace();
  symlinkSync(`${ROOT}node_modules`, path("node_modules"));
  for (const name of MODELS) {
    const code = recipe.code.replace("http://127.0.0.1:8787/v1", url).replace("llama3.2", name);
    write(`${name}.${recipe.language === "js" ? "mjs" : "py"}`, code);
  }
  mock.requests.length = 0;
  const [program, ...args] = DRIVERS[recipe.language];
  const env = {
    MENDLOOP_SERVE_KEY: KEY,
    INSPECT_DISPLAY: "none",
    XDG_DATA_HOME: cwd,
    NO_COLOR: "1",
  };
  const { code, stdout, stderr } = await launch(program, args, { cwd, env }).done;
  if (code !== 0) throw new Error(stderr);

  const [careless, hopeless, locked] = stdout.split("~~~\n");
  expect({
    prints: careless.trim().split("\n"),
    requests: MODELS.map((name) => mock.requests.filter(({ body }) => body.model === name).length),
  }).toEqual(EXPECTED[recipe.title]);
  expect(hopeless).toMatch(/422.*raise maxAttempts/s);
  expect(locked).toMatch(/424.*Fix the key/s);
});
