"""TF Serving's REST API, under /v1."""

import asyncio
import functools
import re
from urllib.parse import unquote

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from t2t_keras.server.access import Access
from t2t_keras.server.errors import (
    ApiError,
    QueueFullError,
    TimedOutError,
    TooManyTextsError,
    as_api_error,
)
from t2t_keras.server.model import ServedModel
from t2t_keras.server.protocols.tf_serving_bodies import PredictBody
from t2t_keras.server.requests import json_response, read_body, unless_gone
from t2t_keras.server.service import Service
from t2t_keras.server.signatures import EngineSignatures, Outputs

_MODEL = r"(?P<name>[^/:]+)(/versions/(?P<version>[0-9]{1,18})|/labels/(?P<label>[^/:]+))?"
ROUTES = {
    "GET": re.compile(rf"/v1/models(/{_MODEL})?(/(?P<action>metadata))?"),
    "POST": re.compile(rf"/v1/models/{_MODEL}:(?P<action>predict|classify|regress)"),
}
SMALL_ANSWER = 2**16  # A larger answer is written in a thread, so that others need not wait.


def make_api(service: Service, access: Access) -> ASGIApp:
    async def api(scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            access.check_key(request.headers)
            response = await _answer(request, service)
        except ClientDisconnect:
            return
        except Exception as cause:
            error = as_api_error(cause)
            response = json_response({"error": str(error)}, error.status)
        await response(scope, receive, send)

    return api


async def _answer(request: Request, service: Service) -> Response:
    # Before percent-decoding, and with its query, which no route takes.
    parts = (request.scope["raw_path"], request.scope["query_string"])
    path = b"?".join(filter(None, parts)).decode("latin-1")
    route = ROUTES[request.method].fullmatch(path) if request.method in ROUTES else None
    if not route:
        raise ApiError(f"Malformed request: {request.method} {path}")
    if not route["name"]:
        raise ApiError("Missing model name in request.")
    name, version = unquote(route["name"]), int(route["version"]) if route["version"] else None
    watcher = next((each for each in service.watchers if each.name == name), service.watchers[0])

    def find() -> ServedModel:
        if route["label"]:
            raise ApiError(f"Unrecognized servable version label: {unquote(route['label'])}")
        return watcher.find(name, version)

    if not route["action"]:
        return json_response({"model_version_status": watcher.status(name, version)})
    if route["action"] == "metadata":
        model = find()
        spec = {"name": name, "signature_name": "", "version": str(model.version)}
        signatures = {"signature_def": {"signature_def": model.signatures.metadata}}
        return json_response({"model_spec": spec, "metadata": signatures})
    if route["action"] != "predict":
        raise ApiError(f"This model takes no :{route['action']} request: use :predict.")

    limit, seconds = service.config.max_body_bytes, service.config.timeout_seconds
    body = PredictBody.parse(
        await read_body(request, limit, "max_body_bytes", seconds, service.is_closing)
    )
    model = find()
    texts = body.texts(model.signatures.input_name(body.signature))
    outputs = await unless_gone(request, _predict(service, model, body.signature, texts))
    if sum(array.nbytes for array in outputs.values()) <= SMALL_ANSWER:
        return json_response(body.answer(outputs))
    return await asyncio.to_thread(lambda: json_response(body.answer(outputs)))


async def _predict(
    service: Service, model: ServedModel, signature: str, texts: list[bytes]
) -> Outputs:
    """A limit is reported with TF Serving's status and words."""
    signatures = model.signatures
    try:
        if isinstance(signatures, EngineSignatures):
            rows = await model.joiner.run(
                signature, functools.partial(signatures.rows, signature), texts
            )
            return signatures.outputs(signature, rows)
        return await service.scheduler.run(lambda: signatures.run(signature, texts), len(texts))
    except TooManyTextsError as error:
        raise ApiError(
            f"Task size {error.texts} is larger than maximum input batch size {error.limit}: "
            "send fewer texts at once, or raise --max_batch_size."
        ) from None
    except QueueFullError as error:
        raise ApiError(
            f"The batch scheduling queue is full, with {error.texts} texts: try again later, "
            "or raise --max_queue_size.",
            503,
        ) from None
    except TimedOutError as error:
        if error.has_started:
            raise ApiError("Timed out waiting for notification", 504) from None
        raise ApiError("Run() timeout exceeded while waiting in batching queue", 429) from None
