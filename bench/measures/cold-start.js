import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { CLI, evalJob, launch, modelServer, ROOT, VALID } from "../support/helpers.js";
import { fixed, interleaved, scratchFolder, show, spreadOf } from "../support/measure.js";

export default async function coldStart() {
  const { model, baseUrl } = await modelServer(() => VALID);
  const cwd = scratchFolder();
  writeFileSync(join(cwd, "task.json"), JSON.stringify(evalJob({ model })));
  const node = async (args, home) => {
    const { code, stderr } = await launch(process.execPath, args, {
      cwd,
      env: { MENDLOOP_HOME: home },
    }).done;
    if (code !== 0) throw new Error(stderr);
  };
  let homes = 0;
  const contestants = {
    "mendloop run": () => node([CLI, "run", "task.json", "--input", "x"], "home"),
    "mendloop run, first in its folder": () =>
      node([CLI, "run", "task.json", "--input", "x"], `home-${++homes}`),
    textbook: () => node([`${ROOT}bench/textbook/cold.js`, baseUrl]),
  };
  const times = await interleaved(contestants, 15, 1);
  const median = (name) => spreadOf(times[name]).p50;
  show("A cold process: server, worker, one run and exit, median", [
    ["", "ms", "textbook to this"],
    ...Object.keys(contestants).map((name) => [
      name,
      fixed(median(name), 0),
      `${fixed(median("textbook") / median(name), 2)}x`,
    ]),
  ]);
}
