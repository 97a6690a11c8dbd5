"""Saving, listing, deleting and exporting corrections. Languages are named as in /translate."""

import asyncio
from typing import Any

from starlette.responses import Response

from t2t_keras.config.direction import Direction
from t2t_keras.formats import tmx
from t2t_keras.server.corrections import Correction
from t2t_keras.server.endpoints import Call, Endpoint
from t2t_keras.server.errors import ApiError
from t2t_keras.server.protocols.libretranslate import source_and_target
from t2t_keras.server.requests import json_response


async def save(call: Call) -> Response:
    text, translation = call.fields.text("text"), call.fields.text("translation")
    (direction,) = await call.service.choose_each(*source_and_target(call), [text])
    saved = await asyncio.to_thread(call.service.corrections.save, direction, text, translation)
    return json_response(saved._asdict(), 201)


async def listing(call: Call) -> dict[str, Any]:
    """The newest first."""
    limit = call.fields.text("limit", "")
    if limit and not (limit.isdecimal() and len(limit) < 10):
        raise ApiError("Invalid request: limit parameter is not a number")
    found = await _chosen(call)
    shown = found[::-1][: int(limit) if limit else None]
    return {"total": len(found), "corrections": [each._asdict() for each in shown]}


async def delete(call: Call) -> Response:
    await asyncio.to_thread(call.service.corrections.delete, call.request.path_params["name"])
    return Response(status_code=204)


async def export(call: Call) -> Response:
    found = await _chosen(call)
    units = ((Direction(x.source, x.target), x.text, x.translation) for x in found)
    download = {"Content-Disposition": 'attachment; filename="corrections.tmx"'}
    content = await asyncio.to_thread(tmx.written, units)
    return Response(content, headers=download, media_type="application/octet-stream")


async def _chosen(call: Call) -> list[Correction]:
    """With no languages they are of all directions, also of those that are not served."""
    has_languages = call.fields.text("source", "") or call.fields.text("target", "")
    direction = call.service.choose(*source_and_target(call)) if has_languages else None
    found = await asyncio.to_thread(call.service.corrections.listed, direction)
    wanted = call.fields.text("search", "").casefold()
    return [each for each in found if wanted in f"{each.text}\n{each.translation}".casefold()]


ENDPOINTS = [
    Endpoint("POST", "/corrections", save),
    Endpoint("GET", "/corrections", listing),
    Endpoint("DELETE", "/corrections/{name}", delete),
    Endpoint("GET", "/corrections.tmx", export),
]
