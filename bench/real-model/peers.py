"""pydantic-ai and instructor on a job of repair.js, with the same checks, grammar and two attempts.

usage: peers.py JOB.json OUT.jsonl
"""

import asyncio
import json
import sys
from pathlib import Path
from typing import Literal

import instructor
from instructor.core import InstructorRetryException
from openai import AsyncOpenAI, DefaultAsyncHttpxClient
from pydantic import BaseModel, Field, ValidationInfo, model_validator
from pydantic_ai import Agent, NativeOutput, UnexpectedModelBehavior
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

job, out = json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2])


def not_in(row, field, quotes):
    squeeze = lambda text: " ".join(text.split())
    return [
        f"{quote!r} is not in {field}. Copy its text exactly."
        for quote in quotes
        if not squeeze(quote) or squeeze(quote) not in squeeze(row[field])
    ]


class Checked(BaseModel):
    @model_validator(mode="after")
    def check(self, info: ValidationInfo):
        if errors := self.errors(info.context):
            raise ValueError("\n".join(errors))
        return self


class Entity(BaseModel):
    text: str
    type: Literal["person", "organisation", "location", "event", "work", "other"]


class Entities(Checked):
    entities: list[Entity] = Field(min_length=1)

    def errors(self, row):
        repeats = [each for at, each in enumerate(self.entities) if each in self.entities[:at]]
        return [f"{each.text!r} is already in the list." for each in repeats] + not_in(
            row, "sentence", [each.text for each in self.entities]
        )


class Verdict(Checked):
    quote_a: str
    quote_b: str
    reason: str = Field(description="One sentence.")
    better: Literal["a", "b"]

    def errors(self, row):
        return not_in(row, "answer_a", [self.quote_a]) + not_in(row, "answer_b", [self.quote_b])


OUTPUT = {"entities": Entities, "judge-pairs": Verdict}[job["set"]]
SETTINGS = {"temperature": job["temperature"], "max_tokens": job["maxOutputTokens"]}


async def with_pydantic_ai(client, item):
    model = OpenAIChatModel(job["model"], provider=OpenAIProvider(openai_client=client))
    agent = Agent(model, output_type=NativeOutput(OUTPUT), retries=1, validation_context=item["row"])
    try:
        return (await agent.run(item["prompt"], model_settings=SETTINGS)).output
    except UnexpectedModelBehavior:
        return None


async def with_instructor(client, item):
    try:
        return await instructor.from_openai(client, mode=instructor.Mode.JSON_SCHEMA).create(
            model=job["model"],
            messages=[{"role": "user", "content": item["prompt"]}],
            response_model=OUTPUT,
            context=item["row"],
            max_retries=1,
            **SETTINGS,
        )
    except (InstructorRetryException, instructor.core.IncompleteOutputException):
        return None


async def measure(peer, ask, item, slots):
    usage = {"modelCalls": 0, "inputTokens": 0, "outputTokens": 0}

    async def count(response):
        await response.aread()
        counted = response.raise_for_status().json()["usage"]
        usage["modelCalls"] += 1
        usage["inputTokens"] += counted["prompt_tokens"]
        usage["outputTokens"] += counted["completion_tokens"]

    http = DefaultAsyncHttpxClient(event_hooks={"response": [count]})
    client = AsyncOpenAI(base_url=job["baseUrl"], api_key="none", http_client=http, timeout=1800, max_retries=0)
    async with slots:
        value = await ask(client, item)
    line = {"peer": peer, "id": item["row"]["id"], "value": value and value.model_dump(), "usage": usage}
    with out.open("a") as lines:
        print(json.dumps(line), file=lines)


async def main():
    lines = map(json.loads, out.read_text().splitlines() if out.exists() else [])
    done = {(line["peer"], line["id"]) for line in lines}
    slots = asyncio.Semaphore(8)
    async with asyncio.TaskGroup() as group:
        for item in job["items"]:
            for peer, ask in {"pydantic-ai": with_pydantic_ai, "instructor": with_instructor}.items():
                if (peer, item["row"]["id"]) not in done:
                    group.create_task(measure(peer, ask, item, slots))


asyncio.run(main())
