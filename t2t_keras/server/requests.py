"""Reading a request within its limits, and answering it for as long as its client is there."""

import asyncio
import contextlib
import json
import time
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar
from urllib.parse import parse_qsl

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from t2t_keras.server.errors import ApiError

Result = TypeVar("Result")

LOOK_SECONDS = 1.0  # How often a stalled upload sees whether the server is shutting down.


class Fields:
    """Those of the query and of a JSON, form or multipart body. Any of them may repeat."""

    def __init__(self, values: dict[str, Any] | None = None) -> None:
        self.values = values or {}
        self.file: tuple[str, bytes] | None = None

    def add(self, name: str, value: Any) -> None:
        if name not in self.values:
            self.values[name] = value
        elif isinstance(self.values[name], list):
            self.values[name].append(value)
        else:
            self.values[name] = [self.values[name], value]

    def text(self, name: str, default: str | None = None) -> str:
        """Without a `default` it has to be there."""
        value = self.values.get(name)
        if value in (None, ""):
            if default is None:
                raise ApiError(f"Invalid request: missing {name} parameter")
            return default
        if isinstance(value, list | dict):
            raise ApiError(f"Invalid request: {name} parameter is not one value")
        return _well_formed(value) if isinstance(value, str) else json.dumps(value)

    def texts(self, name: str, is_needed: bool = True) -> list[str]:
        value = self.values.get(name)
        if value in (None, []) and is_needed:
            raise ApiError(f"Invalid request: missing {name} parameter")
        values: list[Any] = value if isinstance(value, list) else [value] * (value is not None)
        if not all(isinstance(each, str) for each in values):
            raise ApiError(f"Invalid request: {name} parameter is not text")
        return list(map(_well_formed, values))

    def choice(self, name: str, *allowed: str) -> str:
        """The first is the default."""
        if (value := self.text(name, allowed[0]).lower()) not in allowed:
            raise ApiError(
                f"Value for '{name}' not supported: give {', '.join(filter(None, allowed))}."
            )
        return value

    def upload(self) -> tuple[str, bytes]:
        if not self.file:
            raise ApiError("Invalid request: missing file parameter")
        return self.text("filename", self.file[0]), self.file[1]


async def read_fields(request: Request, body: bytes) -> Fields:
    kind, fields = request.headers.get("content-type", "").lower(), Fields()
    try:
        if kind.startswith("multipart/form-data"):
            await _read_parts(request, body, fields)
        elif "json" in kind and body or body.lstrip().startswith(b"{"):
            if not isinstance(values := json.loads(body), dict):
                raise ValueError
            fields = Fields(values)
        else:
            for name, value in parse_qsl(body.decode(), keep_blank_values=True, errors="strict"):
                fields.add(name, value)
    except (ValueError, RecursionError, HTTPException, MultiPartException):
        raise ApiError(
            "Invalid request: the body is not a JSON object or a form in UTF-8"
        ) from None
    for name in request.query_params.keys() - fields.values.keys():
        for value in request.query_params.getlist(name):
            fields.add(name, value)
    return fields


async def _read_parts(request: Request, body: bytes, fields: Fields) -> None:
    async def receive() -> dict[str, Any]:
        return {"type": "http.request", "body": body}

    async with Request(request.scope, receive).form(max_files=1, max_part_size=len(body)) as form:
        for name, value in form.multi_items():
            if isinstance(value, UploadFile):
                fields.file = value.filename or "", await value.read()
            else:
                fields.add(name, value)


async def read_body(
    request: Request, limit: int, flag: str, seconds: float, is_closing: Callable[[], bool]
) -> bytes:
    """It gives up once nothing has come for `seconds`."""
    too_large = ApiError(
        f"The request is larger than {limit} bytes: send less at once, or raise --{flag}.", 413
    )
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body, heard, has_more = bytearray(), time.monotonic(), True
    while has_more:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(min(LOOK_SECONDS, seconds)):
                message = await request.receive()
            if message["type"] == "http.disconnect":
                raise ClientDisconnect
            body += message.get("body", b"")
            has_more, heard = message.get("more_body", False), time.monotonic()
        if len(body) > limit:
            raise too_large
        silence = time.monotonic() - heard
        if has_more and (silence >= seconds or is_closing() and silence >= LOOK_SECONDS / 2):
            raise ApiError("The rest of the request did not come: send it again.", 408)
    return bytes(body)


async def unless_gone(request: Request, work: Awaitable[Result]) -> Result:
    """After the body, all that a client can still say is that it has gone."""
    answer, leaving = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([answer, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not answer.done():
            raise ClientDisconnect
        return answer.result()
    finally:
        answer.cancel()
        leaving.cancel()


def json_response(content: Any, status: int = 200) -> Response:
    text = json.dumps(content, ensure_ascii=False) + "\n"
    closing = {"connection": "close"} if status == 408 else None
    return Response(text.encode(errors="replace"), status, closing, "application/json")


def _well_formed(text: str) -> str:
    """JSON can hold half of a surrogate pair."""
    return text.encode(errors="replace").decode()
