import { symlinkSync } from "node:fs";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { launch, ROOT } from "../helpers/cli.ts";
import { workspace } from "../helpers/fixtures.ts";

const APP = `
import { createClient, defineTask } from "mendloop";
const task = defineTask({ name: "one", model: () => "1", prompt: "Count.", schema: { type: "integer" } });
createClient({ tasks: [task] }).then(async (client) => {
  console.log((await client.run(task)).status);
  await client.close();
});`;

async function bundleAndRun(source, format, settings) {
  const { cwd, env, path } = workspace({ "app.js": source, "node_modules/.keep": "" });
  symlinkSync(ROOT, path("node_modules/mendloop"));
  const outfile = path(format === "esm" ? "out.mjs" : "out.cjs");
  const options = { bundle: true, platform: "node", format, outfile, logLevel: "error" };
  await build({ entryPoints: [path("app.js")], ...options, ...settings });
  return launch(process.execPath, [outfile], { cwd, env }).done;
}

test.each([
  ["mendloop", "esm", APP],
  ["mendloop", "cjs", APP],
  ["mendloop/worker", "esm", 'export { startWorker } from "mendloop/worker";'],
])("%s in a bundle (%s) names the settings that keep it out", async (_entry, format, source) => {
  expect(await bundleAndRun(source, format)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^Error: .*--external:mendloop.*serverExternalPackages/m),
  });
});

test.each([{ packages: "external" }, { external: ["mendloop"] }])(
  "with %j it runs",
  async (settings) => {
    expect((await bundleAndRun(APP, "esm", settings)).stdout).toBe("accepted_draft\n");
  },
);
