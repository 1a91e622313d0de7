import { z } from "zod";
import { messageOf, UsageError } from "../contract/errors.ts";
import { parseOrExplain } from "../contract/parse.ts";
import { readRows } from "../files/items.ts";
import { openSource } from "../files/text.ts";
import { checkReply } from "../task/check.ts";
import { EXIT } from "./exit.ts";
import { note, type OutputFlags, print } from "./output.ts";
import { loadOne } from "./task-flags.ts";

const rowSchema = z.looseObject({
  id: z.union([z.string(), z.number()]).nullish(),
  reply: z.string().nullable(),
  finishReason: z.string().nullish(),
  input: z.unknown().optional(),
});

export default async function check(
  path: string,
  repliesPath: string,
  flags: OutputFlags & { name?: string },
): Promise<number> {
  const task = await loadOne(path, flags);
  const source = await openSource(repliesPath);
  let [total, rejected] = [0, 0];
  for await (const { value, line } of readRows(source)) {
    const where = `${source.name}:${line}`;
    const row = parseOrExplain(rowSchema, value, where);
    total += 1;
    // A row with no `input` is its own, so that it can carry a schema for `schemaFrom`.
    const checked = await checkReply(task, row.reply, {
      input: row.input ?? row,
      finishReason: row.finishReason ?? undefined,
    }).catch((error: unknown) => {
      throw new (error instanceof UsageError ? UsageError : Error)(`${where}: ${messageOf(error)}`);
    });
    if (!checked.ok) rejected += 1;
    await print(JSON.stringify({ id: row.id ?? total, ...checked }));
  }
  if (!flags.json) note(`${total - rejected} of ${total} replies accepted`);
  return rejected > 0 ? EXIT.stopped : EXIT.ok;
}
