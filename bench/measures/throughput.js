import { EMBEDDED, mendloopClient, mustBeValid, simulatedModel } from "../support/contestants.js";
import { VALID } from "../support/helpers.js";
import { fixed, inParallel, interleaved, show, spreadOf } from "../support/measure.js";
import { textbook } from "../textbook/index.js";

const CONCURRENCY = 64;
const ITEMS = { mendloop: 6000, textbook: 400 };

export default async function throughput() {
  const { settings, ticket } = await simulatedModel({ deadlineMs: 60_000 });
  const { client, task } = await mendloopClient(settings);
  const loop = await textbook(EMBEDDED, settings);
  const batch = async () => {
    const items = Array.from({ length: ITEMS.mendloop }, () => ({ input: ticket(() => VALID) }));
    for await (const result of client.batch(task, items, { concurrency: CONCURRENCY }))
      mustBeValid(result);
  };
  const many = () =>
    inParallel(ITEMS.textbook, CONCURRENCY, () => loop(ticket(() => VALID)).then(mustBeValid));
  const times = await interleaved({ mendloop: batch, textbook: many }, 3);
  const [ours, theirs] = Object.keys(ITEMS).map(
    (name) => (1000 * ITEMS[name]) / spreadOf(times[name]).p50,
  );
  show(`Items per second, ${CONCURRENCY} at a time`, [
    ["mendloop", "textbook", "ratio"],
    [fixed(ours, 0), fixed(theirs, 0), `${fixed(ours / theirs)}x`],
  ]);
}
