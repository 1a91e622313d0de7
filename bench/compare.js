// mendloop beside its peers, against one simulated model.
// usage: node bench/compare.js [MEASURE...]
import { launch } from "./support/helpers.js";

const MEASURES = [
  "overhead",
  "in-process",
  "throughput",
  "batch-commands",
  "reading",
  "long-reply",
  "runaway",
  "overshoot",
  "cold-start",
  "timelines",
];
const asked = process.argv.slice(2);

if (asked.length === 1) {
  await (await import(`./measures/${asked[0]}.js`)).default();
  process.exit();
}
// A process for each, so that no measure runs beside the workers of the one before.
for (const name of asked.length > 0 ? asked : MEASURES) {
  const { code, stdout, stderr } = await launch(process.execPath, [process.argv[1], name]).done;
  process.stdout.write(stdout);
  if (code !== 0) throw new Error(stderr);
}
