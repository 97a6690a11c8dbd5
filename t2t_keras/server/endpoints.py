"""What every route outside /v1 does around its own work."""

import asyncio
import dataclasses
from collections.abc import Awaitable, Callable
from typing import Any

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from t2t_keras.server.access import Access
from t2t_keras.server.errors import as_api_error
from t2t_keras.server.requests import Fields, json_response, read_body, read_fields, unless_gone
from t2t_keras.server.service import Service


@dataclasses.dataclass(frozen=True)
class Call:
    service: Service
    access: Access
    request: Request
    fields: Fields

    def check_key(self) -> None:
        in_body = self.fields.text("api_key", "") or self.fields.text("auth_key", "")
        self.access.check_key(self.request.headers, in_body)


@dataclasses.dataclass(frozen=True)
class Endpoint:
    """`answer` gives a response, or what to send as JSON."""

    methods: str
    path: str
    answer: Callable[[Call], Awaitable[Any]]
    needs_key: bool = True
    takes_file: bool = False


def in_thread(answer: Callable[[Call], Any]) -> Callable[[Call], Awaitable[Any]]:
    """For an answer that reads files or may wait for another server."""
    return lambda call: asyncio.to_thread(answer, call)


@dataclasses.dataclass(frozen=True)
class Bound:
    """An endpoint as an ASGI app. `error_key` is where its protocol puts a message."""

    endpoint: Endpoint
    service: Service
    access: Access
    error_key: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            response = await self._answer(Request(scope, receive))
        except ClientDisconnect:
            return
        except Exception as cause:
            error = as_api_error(cause)
            response = json_response({self.error_key: str(error)}, error.status)
        await response(scope, receive, send)

    async def _answer(self, request: Request) -> Response:
        self.access.check_host(request.headers)
        config = self.service.config
        flag = "max_upload_bytes" if self.endpoint.takes_file else "max_body_bytes"
        body = await read_body(
            request, getattr(config, flag), flag, config.timeout_seconds, self.service.is_closing
        )
        call = Call(self.service, self.access, request, await read_fields(request, body))
        if self.endpoint.needs_key:
            call.check_key()
        answer = await unless_gone(request, self.endpoint.answer(call))
        return answer if isinstance(answer, Response) else json_response(answer)
