import { mustBeValid } from "./contestants.js";
import { job, VALID } from "./helpers.js";
import { interleaved, spreadOf } from "./measure.js";

/** Not "500", which pydantic would coerce without a repair. */
const WRONG = job("dev", "many");

/** Each contestant's median in milliseconds, for a reply that is valid at once, and then with one repair. */
export async function validAndRepaired(contestants, ticket, rounds, warmUp) {
  const columns = [];
  for (const replies of [[VALID], [WRONG, VALID]]) {
    const prompt = () => ticket((n) => replies[n]);
    const runs = Object.entries(contestants).map(([name, run]) => [
      name,
      () => run(prompt(), replies.length).then(mustBeValid),
    ]);
    const times = await interleaved(Object.fromEntries(runs), rounds, warmUp);
    columns.push((name) => spreadOf(times[name]).p50);
  }
  return columns;
}
