"""pydantic-ai as a process: one JSON request a line in, one result a line out."""

import asyncio
import functools
import json
import sys
from typing import Literal

from pydantic import ConfigDict, create_model
from pydantic_ai import Agent, ModelRetry, PromptedOutput
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

TYPES = {"string": str, "integer": int, "number": float, "boolean": bool, "null": None}


def annotation(schema):
    if "enum" in schema:
        return Literal[tuple(schema["enum"])]
    if isinstance(schema["type"], list):
        return TYPES[schema["type"][0]] | None
    return list[annotation(schema["items"])] if schema["type"] == "array" else TYPES[schema["type"]]


@functools.cache
def agent_for(settings):
    task = json.loads(settings)
    schema = task["schema"]
    fields = {
        name: (annotation(part), ... if name in schema["required"] else None)
        for name, part in schema["properties"].items()
    }
    extra = "forbid" if schema.get("additionalProperties") is False else "ignore"
    output = create_model("Answer", __config__=ConfigDict(extra=extra), **fields)
    model = OpenAIChatModel("mock", provider=OpenAIProvider(base_url=task["baseUrl"], api_key="none"))
    if task.get("readOnly"):
        return Agent(model, output_type=PromptedOutput(output), retries=0)
    agent = Agent(model, output_type=output, retries=1)
    if task.get("policy"):

        @agent.output_validator
        def held_out(value):
            if value.split != "dev":
                raise ModelRetry("Use the dev split")
            return value

    return agent


async def answer(request):
    agent = agent_for(json.dumps(request["task"]))
    try:
        async with asyncio.timeout(request["task"].get("deadlineMs", 60_000) / 1000):
            output = (await agent.run(request["prompt"])).output
        result = {"value": json.loads(output.model_dump_json(exclude_unset=True))}
    except Exception as error:
        result = {"error": type(error).__name__}
    print(json.dumps({"id": request["id"], **result}), flush=True)


async def main():
    async with asyncio.TaskGroup() as group:
        while line := await asyncio.to_thread(sys.stdin.readline):
            group.create_task(answer(json.loads(line)))


asyncio.run(main())
