import { everyone, mustBeValid, simulatedModel } from "../support/contestants.js";
import { evalJob } from "../support/helpers.js";
import { fixed, show, timed } from "../support/measure.js";

const long = (samples) =>
  JSON.stringify({ split: "dev", notes: "word".repeat(788), num_samples: samples });
const FIELD = '{"num_samples": 500}';
const tokensIn = (text) => Math.ceil(text.length / 4);

export default async function longReply() {
  const { schema } = evalJob();
  schema.properties.notes = { type: "string" };
  const { settings, ticket } = await simulatedModel({ schema, deadlineMs: 60_000 });
  const race = async ([name, run]) => {
    let tokens;
    const script = (n, { raw }) => {
      const reply = n === 0 ? long("many") : raw.includes("only the keys") ? FIELD : long(500);
      tokens = tokensIn(reply);
      return { reply, after: 1000 + tokens * 20 };
    };
    return { name, ms: await timed(() => run(ticket(script)).then(mustBeValid)), tokens };
  };
  const results = await Promise.all(Object.entries(await everyone(settings)).map(race));
  show("One wrong field in 800 tokens, simulated at 50 tokens/s with 1 s prefill", [
    ["", "seconds", "to mendloop", "tokens in the repair"],
    ...results.map(({ name, ms, tokens }) => [
      name,
      fixed(ms / 1000),
      `${fixed(ms / results[0].ms, 2)}x`,
      tokens,
    ]),
  ]);
}
