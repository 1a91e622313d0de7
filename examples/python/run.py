"""Starts a mendloop run from Python. Needs `pip install temporalio` and a running `mendloop worker`.

usage: python run.py ID GOAL
On the embedded server, first export the two variables that the worker prints.
"""

import asyncio
import json
import os
import sys

from temporalio.client import Client, WorkflowFailureError
from temporalio.common import WorkflowIDReusePolicy
from temporalio.converter import DataConverter
from temporalio.exceptions import ApplicationError, WorkflowAlreadyStartedError

from remote_codec import RemoteCodec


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
    codec_url = os.environ.get("MENDLOOP_CODEC_URL")
    client = await Client.connect(
        os.environ.get("TEMPORAL_ADDRESS", "127.0.0.1:7233"),
        data_converter=DataConverter(payload_codec=RemoteCodec(codec_url) if codec_url else None),
    )
    print(json.dumps(await run(client, sys.argv[1], {"task": "eval-job", "input": sys.argv[2]})))


if __name__ == "__main__":
    asyncio.run(main())
