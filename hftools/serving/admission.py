"""What a request must pass before a route sees it: the key, and the limits on its body."""

import asyncio
import re
from hmac import compare_digest

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hftools.serving.refusals import Refusal
from hftools.serving.settings import BODY_SECONDS, MAX_BODY_BYTES

OPEN_PATHS = {"/", "/docs", "/health", "/openapi.json", "/$discovery/rest"}


class Admission:
    """ASGI middleware that refuses a request as early as it can."""

    def __init__(self, app: ASGIApp, api_key: str | None) -> None:
        self.app = app
        self.api_key = api_key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        request = Request(scope, receive)
        try:
            if self.api_key and scope["path"] not in OPEN_PATHS:
                _check_key(request, self.api_key)
            unread: list[Message] = [{"type": "http.request", "body": await _read_body(request)}]
        except ClientDisconnect:
            return
        except Refusal as refusal:
            await refusal.response(scope["path"])(scope, receive, send)
            return

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        # Every body here is JSON, and Perspective's clients do not all say so.
        MutableHeaders(scope=scope)["content-type"] = "application/json"
        await self.app(scope, replay, send)


def _check_key(request: Request, api_key: str) -> None:
    offered = [
        request.query_params.get("key", ""),
        request.headers.get("x-goog-api-key", ""),
        re.sub(r"(?i)^bearer +", "", request.headers.get("authorization", "")),
    ]
    if not any(compare_digest(key.encode(), api_key.encode()) for key in offered):
        raise Refusal(401, "The API key is missing or wrong. Send it as ?key=KEY or 'Authorization: Bearer KEY'.")


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise Refusal(413, f"A request's body may hold {MAX_BODY_BYTES} bytes. Send fewer or shorter posts.")


async def _read_body(request: Request) -> bytes:
    _check_size(int(request.headers.get("content-length", 0)))
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                _check_size(len(body))
    except TimeoutError:
        raise Refusal(408, f"The request's body did not arrive within {BODY_SECONDS} seconds.") from None
    return bytes(body)
