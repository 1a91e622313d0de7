import { floor } from "../floor/index.js";
import { EMBEDDED, everyone, mendloop, simulatedModel } from "../support/contestants.js";
import { fixed, show } from "../support/measure.js";
import { validAndRepaired } from "../support/valid-and-repaired.js";
import { stockServer, textbook } from "../textbook/index.js";

export default async function overhead() {
  const { settings, ticket } = await simulatedModel();
  const contestants = {
    ...(await everyone(settings)),
    "mendloop, by a task queue": await mendloop({ ...settings, taskQueue: "bench" }),
    "floor: no validation, no limits": await floor(EMBEDDED, settings),
    "textbook, stock server": await textbook(await stockServer(), settings),
  };
  const columns = await validAndRepaired(contestants, ticket, 200, 20);
  const cells = (name) =>
    columns.flatMap((median) => [
      fixed(median(name)),
      `${fixed(median(name) / median("mendloop"), 2)}x`,
    ]);
  show("One run against an instant model, median", [
    ["", "valid, ms", "to mendloop", "one repair, ms", "to mendloop"],
    ...Object.keys(contestants).map((name) => [name, ...cells(name)]),
  ]);
}
