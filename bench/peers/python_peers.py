"""pydantic-ai and instructor as a process: one JSON request a line in, one result a line out."""

import asyncio
import functools
import json
import sys
from typing import Literal

import instructor
from openai import AsyncOpenAI
from pydantic import ConfigDict, create_model, field_validator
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


def output_for(task, validators=None):
    schema = task["schema"]
    fields = {
        name: (annotation(part), ... if name in schema["required"] else None)
        for name, part in schema["properties"].items()
    }
    extra = "forbid" if schema.get("additionalProperties") is False else "ignore"
    return create_model("Answer", __config__=ConfigDict(extra=extra), __validators__=validators, **fields)


def agent_for(task):
    output = output_for(task)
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


def with_pydantic_ai(task):
    agent = agent_for(task)

    async def ask(prompt):
        return (await agent.run(prompt)).output

    return ask


def with_instructor(task):
    def held_out(split):
        if split != "dev":
            raise ValueError("Use the dev split")
        return split

    output = output_for(task, {"held_out": field_validator("split")(held_out)} if task.get("policy") else None)
    mode, repairs = (instructor.Mode.MD_JSON, 0) if task.get("readOnly") else (instructor.Mode.TOOLS, 1)
    client = instructor.from_openai(AsyncOpenAI(base_url=task["baseUrl"], api_key="none"), mode=mode)
    return lambda prompt: client.create(
        model="mock", messages=[{"role": "user", "content": prompt}], response_model=output, max_retries=repairs
    )


@functools.cache
def asker_for(peer, settings):
    return {"pydantic-ai": with_pydantic_ai, "instructor": with_instructor}[peer](json.loads(settings))


async def answer(request):
    ask = asker_for(request["peer"], json.dumps(request["task"]))
    try:
        async with asyncio.timeout(request["task"].get("deadlineMs", 60_000) / 1000):
            output = await ask(request["prompt"])
        result = {"value": json.loads(output.model_dump_json(exclude_unset=True))}
    except Exception as error:
        result = {"error": type(error).__name__}
    print(json.dumps({"id": request["id"], **result}), flush=True)


async def main():
    async with asyncio.TaskGroup() as group:
        while line := await asyncio.to_thread(sys.stdin.readline):
            group.create_task(answer(json.loads(line)))


asyncio.run(main())
