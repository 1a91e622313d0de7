// How each provider's API writes a scripted answer: `whole`, or as `events`.

const argumentsOf = (call) =>
  typeof call.arguments === "string" ? call.arguments : JSON.stringify(call.arguments);

function split(text, size = Infinity) {
  const pieces = [];
  for (let at = 0; at < (text?.length ?? 0); at += size) pieces.push(text.slice(at, at + size));
  return pieces;
}

const chat = {
  whole({ reply = null, reasoning, toolCalls, finishReason, message, usage = [100, 20], extra }) {
    const tool_calls = toolCalls?.map((call, index) => ({
      id: `call_${index}`,
      type: "function",
      function: { name: call.name, arguments: argumentsOf(call) },
    }));
    const said = { role: "assistant", content: reply, reasoning_content: reasoning, tool_calls };
    return {
      id: "chatcmpl-1",
      object: "chat.completion",
      created: 1,
      model: "mock",
      choices: [
        {
          index: 0,
          message: { ...said, ...message },
          finish_reason: finishReason ?? (toolCalls ? "tool_calls" : "stop"),
        },
      ],
      usage: Array.isArray(usage)
        ? {
            prompt_tokens: usage[0],
            completion_tokens: usage[1],
            total_tokens: usage[0] + usage[1],
          }
        : usage,
      ...extra,
    };
  },
  events: (answer, { body }) =>
    chatEvents(chat.whole(answer), answer.chunk, body.stream_options?.include_usage),
};

/** A whole chat completion as a stream. */
export function chatEvents({ choices, usage, ...envelope }, chunk, withUsage = true) {
  const { message, ...ending } = choices[0];
  const { role, tool_calls: calls = [], content, ...others } = message;
  const event = (fields) => ({ ...envelope, object: "chat.completion.chunk", ...fields });
  const delta = (fields) => event({ choices: [{ index: 0, delta: fields, finish_reason: null }] });
  const callDelta = (index, fields) => delta({ tool_calls: [{ index, ...fields }] });
  const argumentsDelta = (index, piece) => callDelta(index, { function: { arguments: piece } });
  return {
    opening: [delta({ role, content: "" })],
    pieces: [
      ...Object.entries({ ...others, content }).flatMap(([field, text]) =>
        split(text, chunk).map((piece) => delta({ [field]: piece })),
      ),
      ...calls.flatMap((call, index) => {
        const { name, arguments: args } = call.function;
        if (typeof args !== "string") return callDelta(index, call);
        return [
          callDelta(index, { ...call, function: { name, arguments: "" } }),
          ...split(args, chunk).map((piece) => argumentsDelta(index, piece)),
        ];
      }),
    ],
    more: (piece) =>
      calls.length > 0 ? argumentsDelta(calls.length - 1, piece) : delta({ content: piece }),
    closing: [
      event({ choices: [{ ...ending, delta: {} }], x_groq: withUsage ? undefined : { usage } }),
      ...(usage && withUsage ? [event({ choices: [], usage })] : []),
      "data: [DONE]\n\n",
    ],
  };
}

const anthropic = {
  whole({ reply, reasoning, toolCalls = [], finishReason = "end_turn" }) {
    return {
      type: "message",
      content: [
        ...(reasoning ? [{ type: "thinking", thinking: reasoning, signature: "signed" }] : []),
        ...(reply ? [{ type: "text", text: reply }] : []),
        ...toolCalls.map(({ name, arguments: input }, index) => ({
          type: "tool_use",
          id: `toolu_${index}`,
          name,
          input,
        })),
      ],
      stop_reason: finishReason,
      usage: {
        input_tokens: 60,
        cache_read_input_tokens: 30,
        cache_creation_input_tokens: 10,
        output_tokens: 20,
      },
    };
  },
  events(answer) {
    const { content, stop_reason, usage } = anthropic.whole(answer);
    const last = content.length - 1;
    const delta = (index, piece) => ({
      type: "content_block_delta",
      index,
      delta: {
        text: { type: "text_delta", text: piece },
        thinking: { type: "thinking_delta", thinking: piece },
        tool_use: { type: "input_json_delta", partial_json: piece },
      }[content[index].type],
    });
    const stop = (index) => ({ type: "content_block_stop", index });
    const pieces = content.flatMap(({ text, thinking, input, ...block }, index) => [
      {
        type: "content_block_start",
        index,
        content_block: { ...block, ...(input ? { input: {} } : { [block.type]: "" }) },
      },
      ...split(text ?? thinking ?? argumentsOf({ arguments: input }), answer.chunk).map((piece) =>
        delta(index, piece),
      ),
      ...(index < last ? [stop(index)] : []),
    ]);
    return {
      opening: [{ type: "message_start", message: { usage: { ...usage, output_tokens: 1 } } }],
      pieces,
      more: (piece) => delta(last, piece),
      closing: [
        ...(last >= 0 ? [stop(last)] : []),
        { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: 20 } },
        { type: "message_stop" },
      ],
    };
  },
};

const responses = {
  whole({ reply, toolCalls = [], finishReason, usage = [100, 20] }) {
    const content = [{ type: "output_text", text: reply, annotations: [] }];
    return {
      id: "resp_1",
      created_at: 1,
      model: "mock",
      status: finishReason ? "incomplete" : "completed",
      incomplete_details: finishReason && { reason: finishReason },
      output: [
        ...(reply ? [{ type: "message", id: "msg_1", role: "assistant", content }] : []),
        ...toolCalls.map((call, index) => ({
          type: "function_call",
          id: `fc_${index}`,
          call_id: `call_${index}`,
          name: call.name,
          arguments: argumentsOf(call),
          status: "completed",
        })),
      ],
      usage: { input_tokens: usage[0], output_tokens: usage[1] },
    };
  },
  events(answer) {
    const response = responses.whole(answer);
    const { output } = response;
    const last = output.length - 1;
    const delta = (index, piece) => ({
      type: `response.${output[index].content ? "output_text" : "function_call_arguments"}.delta`,
      item_id: output[index].id,
      output_index: index,
      delta: piece,
    });
    const item = (state, index) => ({
      type: `response.output_item.${state}`,
      output_index: index,
      item: output[index],
    });
    return {
      opening: [{ type: "response.created", response: { ...response, output: [], usage: null } }],
      pieces: output.flatMap(({ content, arguments: args }, index) => [
        item("added", index),
        ...split(content?.[0].text ?? args, answer.chunk).map((piece) => delta(index, piece)),
        ...(index < last ? [item("done", index)] : []),
      ]),
      more: (piece) => delta(last, piece),
      closing: [
        ...(last >= 0 ? [item("done", last)] : []),
        { type: `response.${response.status}`, response },
      ],
    };
  },
};

const gemini = {
  whole({ reply, reasoning, toolCalls = [], finishReason = "STOP", usage = [100, 20] }) {
    const parts = [
      ...(reasoning ? [{ text: reasoning, thought: true }] : []),
      ...(reply ? [{ text: reply }] : []),
      ...toolCalls.map(({ name, arguments: args }) => ({ functionCall: { name, args } })),
    ];
    const [promptTokenCount, candidatesTokenCount, thoughtsTokenCount] = usage;
    return {
      candidates: [{ content: { role: "model", parts }, finishReason }],
      usageMetadata: { promptTokenCount, candidatesTokenCount, thoughtsTokenCount },
    };
  },
  events(answer) {
    const { candidates, usageMetadata } = gemini.whole(answer);
    const [{ content, finishReason }] = candidates;
    const event = (part) => ({ candidates: [{ content: { role: "model", parts: [part] } }] });
    return {
      pieces: content.parts.flatMap((part) =>
        part.text
          ? split(part.text, answer.chunk).map((text) => event({ ...part, text }))
          : event(part),
      ),
      more: (text) => event({ text }),
      closing: [{ candidates: [{ finishReason }], usageMetadata }],
    };
  },
};

export function dialectOf({ url }) {
  const path = url.split("?")[0];
  if (path.endsWith("/messages")) return anthropic;
  if (path.endsWith("/responses")) return responses;
  return /generateContent$/i.test(path) ? gemini : chat;
}
