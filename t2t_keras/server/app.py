"""The routes: TF Serving's under /v1/, and the page at /."""

import asyncio
import json
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, HTMLResponse, Response
from starlette.routing import Mount, Route
from starlette.types import Receive, Scope, Send

from t2t_keras.server.batching import Batcher
from t2t_keras.server.bodies import PredictBody
from t2t_keras.server.errors import ApiError
from t2t_keras.server.versions import Versions
from t2t_keras.serving.card import title

_MODEL = r"(?P<name>[^/:]+)(/versions/(?P<version>[0-9]{1,18})|/labels/(?P<label>[^/:]+))?"
ROUTES = {
    "GET": re.compile(rf"/v1/models(/{_MODEL})?(/(?P<action>metadata))?"),
    "POST": re.compile(rf"/v1/models/{_MODEL}:(?P<action>predict|classify|regress)"),
}
PAGE = Path(__file__).parent / "page"
PAGE_FILES = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
    "/words.js": ("words.js", "text/javascript"),
}
PAGE_HEADERS = {"Content-Security-Policy": "default-src 'self'; img-src data:"}
NOT_FOUND = "<!doctype html><title>404 Not Found</title><h1>Not Found</h1>"
SMALL_ANSWER = 2**16  # A larger answer is written in a thread, so that others need not wait.


def make_app(versions: Versions) -> Starlette:
    async def page(request: Request) -> Response:
        name, media_type = PAGE_FILES[request.url.path]
        return FileResponse(PAGE / name, media_type=media_type, headers=PAGE_HEADERS)

    async def about(request: Request) -> Response:
        info = versions.find(versions.name, None)[1].servable.info
        languages = {"source": info.source_lang, "target": info.target_lang} if info else {}
        return _json({"name": versions.name, "title": title(info) if info else ""} | languages)

    async def api(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            response = await _answer(Request(scope, receive), versions)
        except ApiError as error:
            response = _json({"error": str(error)}, error.status)
        except ClientDisconnect:
            return
        await response(scope, receive, send)

    app = Starlette(
        routes=[
            *(Route(path, page) for path in PAGE_FILES),
            Route("/model.json", about),
            Mount("/v1", api),
        ],
        exception_handlers={404: lambda request, error: HTMLResponse(NOT_FOUND, 404)},
    )
    app.router.redirect_slashes = False
    return app


async def _answer(request: Request, versions: Versions) -> Response:
    # Before percent-decoding, and with its query, which no route takes.
    parts = (request.scope["raw_path"], request.scope["query_string"])
    path = b"?".join(filter(None, parts)).decode("latin-1")
    route = ROUTES[request.method].fullmatch(path) if request.method in ROUTES else None
    if not route:
        raise ApiError(f"Malformed request: {request.method} {path}")
    if not route["name"]:
        raise ApiError("Missing model name in request.")
    name, version = unquote(route["name"]), int(route["version"]) if route["version"] else None

    def find() -> tuple[int, Batcher]:
        if route["label"]:
            raise ApiError(f"Unrecognized servable version label: {unquote(route['label'])}")
        return versions.find(name, version)

    if not route["action"]:
        return _json({"model_version_status": versions.status(name, version)})
    if route["action"] == "metadata":
        number, batcher = find()
        spec = {"name": name, "signature_name": "", "version": str(number)}
        signatures = {"signature_def": {"signature_def": batcher.servable.metadata}}
        return _json({"model_spec": spec, "metadata": signatures})
    if route["action"] != "predict":
        raise ApiError(f"This model takes no :{route['action']} request: use :predict.")

    body = PredictBody.parse(await _read_body(request, versions.config.max_body_bytes))
    # Nothing is awaited between `find` and `submit`, so the version cannot be unloaded between.
    _, batcher = find()
    texts = body.texts(batcher.servable.input_name(body.signature))
    outputs = await batcher.submit(body.signature, texts)
    if sum(array.nbytes for array in outputs.values()) <= SMALL_ANSWER:
        return _json(body.answer(outputs))
    return await asyncio.to_thread(lambda: _json(body.answer(outputs)))


async def _read_body(request: Request, limit: int) -> bytes:
    too_large = ApiError(
        f"The request is larger than {limit} bytes: send less at once, or raise --max_body_bytes.",
        413,
    )
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise too_large
    return bytes(body)


def _json(content: Any, status: int = 200) -> Response:
    text = json.dumps(content, ensure_ascii=False) + "\n"
    return Response(text.encode(errors="replace"), status, media_type="application/json")
