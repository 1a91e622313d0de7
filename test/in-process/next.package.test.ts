// `mend` in a route handler, built by Next.js with no settings. Needs the npm registry.
import getPort from "get-port";
import { expect, onTestFinished, test } from "vitest";
import { outputOf } from "../../src/support/command.ts";
import { launch, ROOT } from "../helpers/cli.ts";
import { model, workspace } from "../helpers/fixtures.ts";
import { CITY, RIGHT, WRONG } from "../helpers/gateway.ts";

const ROUTE = `
import { mend } from "mendloop/local";
export async function POST(request) {
  return Response.json(await mend(await request.json()));
}`;

test("a route handler calls mend", async () => {
  const server = await model([WRONG, RIGHT, RIGHT]);
  const { cwd, path } = workspace({ "package.json": { private: true }, "app/route.js": ROUTE });
  const packed = await outputOf("npm", ["pack", "--ignore-scripts", "--silent", ROOT], { cwd });
  // Without its peers, which are Temporal's packages.
  const packages = [
    path(packed.trim().split("\n").at(-1)),
    "next@16",
    "react@19",
    "react-dom@19",
    "valibot",
  ];
  await outputOf(
    "npm",
    ["install", "--legacy-peer-deps", "--no-audit", "--no-update-notifier", ...packages],
    { cwd },
  );

  const env = { NEXT_TELEMETRY_DISABLED: "1", OPENAI_API_KEY: "none" };
  const next = (...args) =>
    launch(process.execPath, ["node_modules/.bin/next", ...args], { cwd, env });
  const built = await next("build").done;
  expect(built).toMatchObject({ code: 0, stderr: expect.not.stringMatching(/warning|error/i) });

  const port = await getPort({ host: "127.0.0.1" });
  const running = next("start", "--hostname=127.0.0.1", `--port=${port}`);
  onTestFinished(() => running.kill("SIGTERM"));
  await running.said(/Ready/);
  for (const provider of ["openai-compatible", "openai"]) {
    const options = {
      model: { ...server.model, provider },
      schema: CITY,
      prompt: "{{input}}?",
      input: "Oslo",
    };
    const response = await fetch(`http://127.0.0.1:${port}`, {
      method: "POST",
      body: JSON.stringify(options),
    });
    expect(await response.json()).toMatchObject({ value: JSON.parse(RIGHT) });
  }
});
