// Compiled by types.test.js. Each @ts-expect-error fails the compile if its line is accepted.
import { type Client, defineTask, type Stopped, succeeded, type Success } from "mendloop";
import { z } from "zod";

const task = defineTask({
  name: "typed",
  model: () => "",
  prompt: (input: { goal: string }) => input.goal,
  schema: z.object({ samples: z.int() }),
  checks: [(value, { input }) => (value.samples > input.goal.length ? "too many" : undefined)],
});

export async function narrowing(client: Client, stop: Stopped): Promise<unknown[]> {
  const outcome = await client.run(task, { input: { goal: "" } });
  // @ts-expect-error A value cannot be read before narrowing.
  const early = outcome.value;
  // @ts-expect-error A stop has no value.
  const stopped = outcome.status === "repair_exhausted" && outcome.value;
  // @ts-expect-error A stop is not a success.
  const success: Success = stop;
  // @ts-expect-error A success has no reason.
  const reason = succeeded(outcome) && outcome.reason;
  // @ts-expect-error The value has the schema's type.
  const text: string = outcome.status === "dispatched" ? outcome.value.samples : "";
  // @ts-expect-error The input has the prompt's type.
  await client.run(task, { input: "text" });
  const samples: number = succeeded(outcome) ? outcome.value.samples : 0;
  return [early, stopped, success, reason, text, samples];
}
