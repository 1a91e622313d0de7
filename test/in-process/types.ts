// Compiled by bundled.test.ts. Each @ts-expect-error fails the compile if its line is accepted.
import { mend, succeeded } from "mendloop/local";
import { z } from "zod";

const ask = { model: () => "", prompt: "?" };
const schema = z.object({ people: z.int() });

export async function typed(): Promise<unknown[]> {
  const [plain, withTools] = [
    await mend({ ...ask, schema, checks: [({ people }) => (people > 0 ? undefined : "None?")] }),
    await mend({ ...ask, tools: [{ name: "count", parameters: schema }] }),
  ];
  const people: number = succeeded(plain) ? plain.value.people : 0;
  const tool: string = succeeded(withTools) ? withTools.value.toolCalls[0]!.name : "";
  // @ts-expect-error The value has the schema's type.
  const text: string = succeeded(plain) ? plain.value.people : "";
  // @ts-expect-error It takes no scheduler.
  await mend({ ...ask, schema, scheduler: () => "" });
  return [people, tool, text];
}
