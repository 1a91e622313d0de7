"""Inspect AI on a file of rows: one schema-held reply for each, checked by a scorer.

usage: python inspect_batch.py ITEMS BASE_URL CONCURRENCY LOG_DIR    It prints how many were valid.
"""

import sys

from inspect_ai import Task, eval
from inspect_ai.dataset import FieldSpec, csv_dataset
from inspect_ai.model import GenerateConfig, ResponseSchema
from inspect_ai.scorer import Score, accuracy, scorer
from inspect_ai.solver import generate
from inspect_ai.util import json_schema
from pydantic import BaseModel, ValidationError


class Job(BaseModel):
    split: str
    num_samples: int


@scorer(metrics=[accuracy()])
def valid():
    async def score(state, _target):
        try:
            Job.model_validate_json(state.output.completion)
            return Score(value=1)
        except ValidationError:
            return Score(value=0)

    return score


items, base_url, concurrency, log_dir = sys.argv[1:]
task = Task(
    dataset=csv_dataset(items, FieldSpec(input="text")),
    solver=generate(),
    scorer=valid(),
    config=GenerateConfig(response_schema=ResponseSchema(name="job", json_schema=json_schema(Job))),
)
[log] = eval(
    task,
    model="openai-api/mock/mock",
    model_base_url=base_url,
    model_args={"api_key": "none"},
    max_connections=int(concurrency),
    display="none",
    log_dir=log_dir,
)
print(round(log.results.scores[0].metrics["accuracy"].value * log.results.completed_samples))
