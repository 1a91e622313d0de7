import { z } from "zod";
import { readRows } from "../batch/files/items.ts";
import { issue } from "../contract/issue.ts";
import { messageOf, UsageError } from "../support/errors.ts";
import { parseOrExplain } from "../support/parse.ts";
import { inLargePieces } from "../support/pieces.ts";
import { openSource } from "../support/text-file.ts";
import { fieldOf } from "../task/fields.ts";
import { checkReply } from "../turn/check.ts";
import { EXIT } from "./exit.ts";
import { note, type OutputFlags, print } from "./output.ts";
import { loadOne } from "./task-flags.ts";

const rowSchema = z.looseObject({
  id: z.union([z.string(), z.number()]).nullish(),
  reply: z.string().nullable(),
  finishReason: z.string().nullish(),
  input: z.unknown().optional(),
  toolCalls: z.array(z.object({ name: z.string(), arguments: z.unknown() })).optional(),
  reasoning: z.unknown().optional(),
  patches: z.string().optional(),
  fields: z.unknown().optional(),
});

const fieldsSchema = z
  .array(z.object({ key: z.string(), path: z.string(), drops: z.string().optional() }))
  .optional();

export default async function check(
  path: string,
  repliesPath: string,
  flags: OutputFlags & { name?: string },
): Promise<number> {
  const task = await loadOne(path, flags);
  const source = await openSource(repliesPath);
  let [total, rejected] = [0, 0];
  let trouble: number | undefined;
  async function* verdicts() {
    for await (const { value, line } of readRows(source, "reply")) {
      const where = `${source.name}:${line}`;
      const { id, reply, finishReason, ...row } = parseOrExplain(rowSchema, value, where);
      total += 1;
      const checkRow = async () =>
        checkReply(task, reply, {
          input: "input" in row ? row.input : schemaCarriedBy(row, task.definition.schemaFrom),
          finishReason: finishReason ?? undefined,
          toolCalls: row.toolCalls,
          reasoning: typeof row.reasoning === "string" ? row.reasoning : undefined,
          patches: row.patches,
          fields:
            row.patches === undefined ? undefined : parseOrExplain(fieldsSchema, row.fields, where),
        });
      const checked = await checkRow().catch((error: unknown) => {
        note(`mendloop: ${where}: ${messageOf(error)}`);
        trouble ??= error instanceof UsageError ? EXIT.usage : EXIT.failed;
        return { ok: false, error: issue("task_error", messageOf(error)) };
      });
      if (!checked.ok) rejected += 1;
      yield `${JSON.stringify({ id: id ?? total, ...checked })}\n`;
    }
  }
  for await (const lines of inLargePieces(verdicts())) await print(lines.trimEnd());
  if (!flags.json) note(`${total - rejected} of ${total} replies accepted`);
  return trouble ?? (rejected > 0 ? EXIT.stopped : EXIT.ok);
}

/** A row with no `input` may carry a schema. Its other fields, such as a label, were never shown. */
function schemaCarriedBy(row: object, field: string | undefined): object {
  return field === undefined ? {} : { [field]: fieldOf(row, field) };
}
