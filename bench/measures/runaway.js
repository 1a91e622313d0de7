import { everyone, simulatedModel } from "../support/contestants.js";
import { VALID } from "../support/helpers.js";
import { fixed, show, timed } from "../support/measure.js";

/** Each comes at 50 tokens a second. Unstreamed, none of them ever ends. */
const FIRST_REPLIES = {
  "a sentence for ever": { reply: '{"split": "', loop: "and so on and so on " },
  "white space for ever": { reply: '{"split": ', loop: "\n   " },
  "a value, then white space": { reply: VALID, loop: "\n   " },
  "silence in mid-answer": { reply: '{"split": "de', cut: "stall" },
};

export default async function runaway() {
  const { settings, ticket } = await simulatedModel({ deadlineMs: 30_000 });
  const contestants = Object.entries(await everyone(settings));
  const cell = async (run, first) => {
    const stream = { after: 1000, chunk: 4, every: 20 };
    const script = (n, { body }) =>
      n > 0 ? { ...stream, reply: VALID } : body.stream ? { ...stream, ...first } : { hang: true };
    let result;
    const ms = await timed(async () => (result = await run(ticket(script))));
    return `${result.error ?? "valid"}, ${fixed(ms / 1000)} s`;
  };
  const row = async ([title, first]) => [
    title,
    ...(await Promise.all(contestants.map(([, run]) => cell(run, first)))),
  ];
  show("A first reply that does not end, under a deadline of 30 s", [
    ["", ...contestants.map(([name]) => name)],
    ...(await Promise.all(Object.entries(FIRST_REPLIES).map(row))),
  ]);
}
