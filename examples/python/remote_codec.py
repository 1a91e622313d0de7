"""Seals and opens payloads for mendloop's embedded server, through the codec that its worker serves."""

import asyncio
from urllib.parse import quote
from urllib.request import ProxyHandler, Request, build_opener

from google.protobuf import json_format
from temporalio.api.common.v1 import Payloads
from temporalio.converter import PayloadCodec, WithSerializationContext

# The address holds a token, which no proxy should see.
direct = build_opener(ProxyHandler({}))


class RemoteCodec(PayloadCodec, WithSerializationContext):
    def __init__(self, url: str) -> None:
        self.url = url

    def with_context(self, context) -> "RemoteCodec":
        return RemoteCodec(f"{self.url}/{quote(context.workflow_id, safe='')}")

    async def encode(self, payloads):
        return await asyncio.to_thread(self.post, "encode", payloads)

    async def decode(self, payloads):
        return await asyncio.to_thread(self.post, "decode", payloads)

    def post(self, direction: str, payloads):
        body = json_format.MessageToJson(Payloads(payloads=payloads)).encode()
        with direct.open(Request(f"{self.url}/{direction}", body)) as response:
            return list(json_format.Parse(response.read(), Payloads()).payloads)
