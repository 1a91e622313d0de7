"""Starts a mendloop run from Python. Needs `pip install temporalio` and a running `mendloop worker`.

usage: python run.py ID GOAL
"""

import asyncio
import json
import os
import sys

from temporalio.client import Client, WorkflowFailureError
from temporalio.common import WorkflowIDReusePolicy
from temporalio.exceptions import ApplicationError, WorkflowAlreadyStartedError


async def run(client: Client, run_id: str, request: dict) -> dict:
    """Returns the outcome. The same id again joins the run, or gives what it recorded."""
    try:
        handle = await client.start_workflow(
            "repairLoop",
            request,
            id=run_id,
            task_queue=os.environ.get("TASK_QUEUE", "mendloop"),
            id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
        )
    except WorkflowAlreadyStartedError:
        handle = client.get_workflow_handle(run_id)
    try:
        return await handle.result()
    except WorkflowFailureError as error:
        if isinstance(error.cause, ApplicationError) and error.cause.type == "MendloopFailed":
            return error.cause.details[0]
        raise


async def main() -> None:
    client = await Client.connect(os.environ.get("TEMPORAL_ADDRESS", "127.0.0.1:7233"))
    print(json.dumps(await run(client, sys.argv[1], {"task": "eval-job", "input": sys.argv[2]})))


if __name__ == "__main__":
    asyncio.run(main())
