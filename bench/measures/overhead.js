import { floor } from "../floor/index.js";
import {
  EMBEDDED,
  everyone,
  mendloop,
  mustBeValid,
  simulatedModel,
} from "../support/contestants.js";
import { job, VALID } from "../support/helpers.js";
import { fixed, interleaved, show, spreadOf } from "../support/measure.js";
import { stockServer, textbook } from "../textbook/index.js";

/** Not "500", which pydantic would coerce without a repair. */
const WRONG = job("dev", "many");

export default async function overhead() {
  const { settings, ticket } = await simulatedModel();
  const contestants = {
    ...(await everyone(settings)),
    "mendloop, by a task queue": await mendloop({ ...settings, taskQueue: "bench" }),
    "floor: no validation, no limits": await floor(EMBEDDED, settings),
    "textbook, stock server": await textbook(await stockServer(), settings),
  };
  const columns = [];
  for (const replies of [[VALID], [WRONG, VALID]]) {
    const runs = Object.entries(contestants).map(([name, run]) => [
      name,
      () =>
        run(
          ticket((n) => replies[n]),
          replies.length,
        ).then(mustBeValid),
    ]);
    columns.push(await interleaved(Object.fromEntries(runs), 200, 20));
  }
  const cells = (name) =>
    columns.flatMap((times) => [
      fixed(spreadOf(times[name]).p50),
      `${fixed(spreadOf(times[name]).p50 / spreadOf(times.mendloop).p50, 2)}x`,
    ]);
  show("One run against an instant model, median", [
    ["", "valid, ms", "to mendloop", "one repair, ms", "to mendloop"],
    ...Object.keys(contestants).map((name) => [name, ...cells(name)]),
  ]);
}
