// Ollama does not hold a tool call to its schema, and llama.cpp lets any text come before one. Both
// hold a reply to a schema, so a call that must keep to its grammar is asked for as the reply.
import type { JsonSchema, ModelReply, Tool } from "../contract/messages.ts";
import { objectOf } from "../support/object-schema.ts";
import { valueAt } from "../validation/pointer.ts";
import { parseValue } from "../validation/reader/parser.ts";
import type { Client } from "./model.ts";

export function withBoundCalls(client: Client): Client {
  return async (request, context) => {
    if (!request.bindsCall) return client(request, context);
    const { tools } = request;
    // With one tool to call, a reply that is its arguments is already read as the answer.
    const schema = tools.length === 1 ? tools[0]!.parameters : oneCallOf(tools);
    const answered = await client({ ...request, toolChoice: undefined, schema }, context);
    return "kind" in answered || tools.length === 1 ? answered : asCall(answered);
  };
}

/** Providers take no union at the root. */
function oneCallOf(tools: Tool[]): JsonSchema {
  const calls = tools.map(({ name, parameters }) =>
    objectOf({ name: { enum: [name] }, arguments: parameters }),
  );
  return objectOf({ call: { anyOf: calls } });
}

function asCall<Reply extends ModelReply>(reply: Reply): Reply {
  const text = reply.text?.trim() ?? "";
  const read = text.startsWith("{") && !reply.toolCalls?.length ? parseValue(text, 0) : undefined;
  if (read?.kind !== "parsed" || read.flaw || read.end < text.length) return reply;
  const [name, args] = ["/call/name", "/call/arguments"].map((at) => valueAt(read.value, at));
  if (typeof name !== "string") return reply;
  return { ...reply, text: null, toolCalls: [{ name, arguments: JSON.stringify(args ?? {}) }] };
}
