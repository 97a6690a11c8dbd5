"""LibreTranslate's protocol."""

import asyncio
import re
from pathlib import Path
from typing import Any

from starlette.responses import FileResponse, Response

from t2t_keras.config.direction import Direction
from t2t_keras.formats.registry import SUFFIXES
from t2t_keras.server.endpoints import Call, Endpoint
from t2t_keras.server.errors import ApiError
from t2t_keras.server.language_detection import detect
from t2t_keras.server.protocols import weblate
from t2t_keras.text.languages import Language
from t2t_keras.text.tags import unwrapped

# The names that LibreTranslate's models have, and that its older clients send.
ALIASES = {"pb": "pt-BR", "zt": "zh-Hant"}
# The probability from which /detect names an unserved language: a single word resembles many.
LEAST_FOR_UNSERVED = 0.25


async def translate(call: Call) -> dict[str, Any]:
    fields = call.fields
    texts, is_list = fields.texts("q"), isinstance(fields.values["q"], list)
    if texts == [""] and not is_list:
        raise ApiError("Invalid request: missing q parameter")
    source, target = source_and_target(call)
    if (kind := fields.text("format", "text")) not in ("text", "html"):
        raise ApiError(f"{kind[:20]} format is not supported")
    if not re.fullmatch(r"-?[0-9]{1,9}", asked := fields.text("alternatives", "0")):
        raise ApiError("Invalid request: alternatives parameter is not a number")
    alternatives = max(0, int(asked))
    if weblate.is_unserved_check(call, source, target, texts):
        return {"translatedText": [""] if is_list else ""}
    (direction,) = await call.service.choose_each(source, target, [" ".join(texts)])
    answers = await call.service.translate(
        direction,
        list(map(unwrapped, texts)) if kind == "html" else texts,
        fields.text("glossary_id", ""),
        1 + alternatives,
        tags="html" if kind == "html" else "",
    )
    result: dict[str, list[Any]] = {"translatedText": [each[0].text for each in answers]}
    if not source:
        # The language that was translated from: its confidence is low if the text is in another.
        probabilities = await _probabilities(call)
        language = Language.of(direction.source).tag or next(iter(probabilities))
        result["detectedLanguage"] = [_detected(language, probabilities)] * len(texts)
    if alternatives:
        result["alternatives"] = [[other.text for other in each[1:]] for each in answers]
    return result if is_list else {name: value for name, (value,) in result.items()}


async def translate_file(call: Call) -> dict[str, Any]:
    service, (source, target) = call.service, source_and_target(call)
    upload = service.uploads.add(*call.fields.upload())
    try:
        job = service.document_job(upload, source, target, call.fields.text("glossary_id", ""))
        report = await service.translate_document(upload, job)
    except BaseException:
        service.uploads.remove(upload)
        raise
    url = f"{call.request.base_url}download_file/{upload.id}?secret={upload.secret}"
    return {"translatedFileUrl": url, "checks": report.lines()}


async def download_file(call: Call) -> Response:
    """Clients send no key with this, so the address has a secret for the one file."""
    upload = call.service.uploads.by_id.get(call.request.path_params["name"])
    if not (upload and upload.opens_with(call.fields.text("secret", ""))):
        call.check_key()
        raise ApiError("Invalid filename: it may have been removed by now.", 404)
    if upload.status not in ("done", "fetched"):
        raise ApiError("The file is not translated.", 404)
    upload.status, name = "fetched", Path(upload.name)
    name = name.with_suffix(".po") if name.suffix == ".pot" else name
    # As a download, since an uploaded page must never run under this server's origin.
    return FileResponse(
        upload.translation, media_type="application/octet-stream", filename=name.name
    )


async def languages(call: Call) -> list[dict[str, Any]]:
    directions = [
        [Language.of(language).tag for language in each] for each in call.service.directions()
    ]
    return [
        _named(code) | {"targets": sorted({b for a, b in directions if a in (code, "") and b})}
        for code in _all_languages(call)
    ]


async def detect_language(call: Call) -> list[dict[str, Any]]:
    """Among all languages, as a text in an unserved one must not pass for a served one."""
    probabilities, served = await _probabilities(call), _all_languages(call)
    named = [x for x, p in probabilities.items() if x in served or p >= LEAST_FOR_UNSERVED]
    first, *others = named or probabilities
    shown = [first] + [each for each in others[:2] if probabilities[each] >= 0.01]
    return [_detected(language, probabilities) for language in shown]


async def settings(call: Call) -> dict[str, Any]:
    source, target = (
        Language.of(each).tag for each in next(iter(call.service.directions()), Direction())
    )
    return {
        "charLimit": -1,
        "frontendTimeout": 500,
        "apiKeys": call.access.needs_key,
        "keyRequired": call.access.needs_key,
        "suggestions": False,
        "filesTranslation": True,
        "supportedFilesFormat": " ".join(SUFFIXES.values()).split(),
        "language": {"source": _named(source or "auto"), "target": _named(target)},
    }


def source_and_target(call: Call) -> tuple[str, str]:
    """The source is "" if it is to be detected."""
    names = call.fields.text("source"), call.fields.text("target")
    source, target = (ALIASES.get(name.lower(), name) for name in names)
    return "" if source == "auto" else source, target


async def _probabilities(call: Call) -> dict[str, float]:
    return await asyncio.to_thread(detect, " ".join(call.fields.texts("q")), _all_languages(call))


def _all_languages(call: Call) -> list[str]:
    return sorted({*call.service.languages(0), *call.service.languages(1)})


def _named(code: str) -> dict[str, Any]:
    return {"code": code, "name": Language.of(code).name}


def _detected(language: str, probabilities: dict[str, float]) -> dict[str, Any]:
    return {"confidence": round(100 * probabilities.get(language, 0.0), 1), "language": language}


ENDPOINTS = [
    Endpoint("POST", "/translate", translate),
    Endpoint("POST", "/translate_file", translate_file, takes_file=True),
    Endpoint("GET", "/download_file/{name}", download_file, needs_key=False),
    Endpoint("POST", "/detect", detect_language),
    Endpoint("GET POST", "/languages", languages, needs_key=False),
    Endpoint("GET", "/frontend/settings", settings, needs_key=False),
]
