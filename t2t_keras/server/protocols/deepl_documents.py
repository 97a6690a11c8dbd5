"""DeepL's protocol for documents."""

import asyncio
import contextlib
from collections.abc import Awaitable
from pathlib import Path
from typing import Any

from starlette.responses import Response

from t2t_keras.server.endpoints import Call, Endpoint
from t2t_keras.server.errors import ApiError
from t2t_keras.server.protocols.deepl import choices
from t2t_keras.server.uploads import Upload
from t2t_keras.translation.report import Report

_jobs: set[asyncio.Task[None]] = set()  # The loop itself keeps only weak references.


async def upload_document(call: Call) -> dict[str, str]:
    service, chosen = call.service, choices(call)
    name, content = call.fields.upload()
    call.fields.choice(
        "output_format", Path(name).suffix[1:].lower(), "po" if name.endswith(".pot") else ""
    )
    upload = service.uploads.add(name, content)
    try:
        job = service.document_job(upload, *chosen)
        await _start(service.translate_document(upload, job))
    except BaseException:
        service.uploads.remove(upload)
        raise
    return {"document_id": upload.id, "document_key": upload.secret}


async def _start(translation: Awaitable[Report]) -> None:
    async def in_background() -> None:
        with contextlib.suppress(ApiError):  # The upload keeps it.
            await translation

    _jobs.add(task := asyncio.create_task(in_background()))
    task.add_done_callback(_jobs.discard)
    try:
        # A client that finds it unfinished waits five seconds, and most take less than one.
        await asyncio.wait([task], timeout=1)
    except asyncio.CancelledError:  # The client has left without the key, so nobody can fetch it.
        task.cancel()
        raise


async def document_status(call: Call) -> dict[str, Any]:
    upload = _upload(call)
    details: dict[str, dict[str, Any]] = {
        "done": {"billed_characters": upload.characters},
        "error": {"error_message": upload.error},
    }
    return {"document_id": upload.id, "status": upload.status} | details.get(upload.status, {})


async def document_result(call: Call) -> Response:
    upload = _upload(call)
    if upload.status != "done":
        raise ApiError(
            upload.error or "Document not ready", upload.error_status if upload.error else 503
        )
    content = upload.translation.read_bytes()
    call.service.uploads.remove(upload)
    return Response(content, media_type="application/octet-stream")


def _upload(call: Call) -> Upload:
    upload = call.service.uploads.by_id.get(call.request.path_params["name"])
    if not (upload and upload.opens_with(call.fields.text("document_key"))):
        raise ApiError("Document not found", 404)
    return upload


ENDPOINTS = [
    Endpoint("POST", "/v2/document", upload_document, takes_file=True),
    Endpoint("GET POST", "/v2/document/{name}", document_status),
    Endpoint("GET POST", "/v2/document/{name}/result", document_result),
]
