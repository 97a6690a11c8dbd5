"""DeepL's glossaries. Version 2 has one direction in each, and version 3 has several."""

import dataclasses
from typing import Any

from starlette.responses import Response

from t2t_keras.config.direction import Direction
from t2t_keras.server.endpoints import Call, Endpoint
from t2t_keras.server.errors import ApiError
from t2t_keras.server.glossaries import Entries, StoredGlossary, parse_entries
from t2t_keras.server.protocols.deepl import bare
from t2t_keras.server.requests import Fields, json_response


async def language_pairs(call: Call) -> dict[str, Any]:
    keys = {Direction(*map(bare, each)).key for each in call.service.directions()}
    return {"supported_languages": [_languages(key) for key in sorted(keys) if all(key.split(">"))]}


async def create(call: Call) -> Response:
    dictionaries = _dictionaries(call) if _is_third(call) else _dictionary(call, call.fields)
    if not dictionaries:
        raise ApiError("Invalid request: missing dictionaries parameter")
    made = call.service.glossaries.save(StoredGlossary(call.fields.text("name"), dictionaries))
    return json_response(_described(call, made), 201)


async def listing(call: Call) -> dict[str, Any]:
    stored = sorted(call.service.glossaries.by_id.values(), key=lambda each: each.creation_time)
    shown = (each for each in stored if _is_third(call) or len(each.dictionaries) == 1)
    return {"glossaries": [_described(call, each) for each in shown]}


async def describe(call: Call) -> dict[str, Any]:
    return _described(call, _named(call))


async def delete(call: Call) -> Response:
    call.service.glossaries.delete(_named(call).glossary_id)
    return Response(status_code=204)


async def entries(call: Call) -> Any:
    glossary = _named(call)
    key = _key_in(glossary, call.fields) if _is_third(call) else _only_key(glossary)
    text = "\n".join("\t".join(entry) for entry in glossary.dictionaries[key].items())
    if _is_third(call):
        return {"dictionaries": [_languages(key) | {"entries": text, "entries_format": "tsv"}]}
    return Response(text, media_type="text/tab-separated-values")


async def update(call: Call) -> dict[str, Any]:
    """The entries that it sends join those that are there."""
    old = _named(call)
    merged = {key: old.dictionaries.get(key, {}) | new for key, new in _dictionaries(call).items()}
    name = call.fields.text("name", old.name)
    return _described(call, _save(call, old.dictionaries | merged, name=name))


async def replace_dictionary(call: Call) -> dict[str, Any]:
    dictionary = _dictionary(call, call.fields)
    _save(call, _named(call).dictionaries | dictionary)
    return _summaries(dictionary)[0]


async def delete_dictionary(call: Call) -> Response:
    key = _key_in(_named(call), call.fields)
    _save(call, {name: own for name, own in _named(call).dictionaries.items() if name != key})
    return Response(status_code=204)


def _is_third(call: Call) -> bool:
    return call.request.scope["path"].startswith("/v3/")


def _named(call: Call) -> StoredGlossary:
    return call.service.glossaries.get(call.request.path_params["name"])


def _save(call: Call, dictionaries: dict[str, Entries], **changes: Any) -> StoredGlossary:
    changed = dataclasses.replace(_named(call), dictionaries=dictionaries, **changes)
    return call.service.glossaries.save(changed)


def _key(fields: Fields) -> str:
    return Direction(bare(fields.text("source_lang")), bare(fields.text("target_lang"))).key


def _key_in(glossary: StoredGlossary, fields: Fields) -> str:
    if _key(fields) not in glossary.dictionaries:
        raise ApiError("The glossary has no dictionary for these languages.", 404)
    return _key(fields)


def _only_key(glossary: StoredGlossary) -> str:
    if len(glossary.dictionaries) != 1:
        raise ApiError("This glossary has not one direction: use /v3/glossaries.")
    return next(iter(glossary.dictionaries))


def _dictionary(call: Call, fields: Fields) -> dict[str, Entries]:
    key = _key(fields)
    call.service.choose(*Direction.stored_as(key))  # It refuses a direction that is not served.
    return {key: parse_entries(fields.text("entries"), fields.text("entries_format", "tsv"), key)}


def _dictionaries(call: Call) -> dict[str, Entries]:
    sent = call.fields.values.get("dictionaries") or []
    if not isinstance(sent, list) or not all(isinstance(each, dict) for each in sent):
        raise ApiError("Invalid request: dictionaries parameter is not a list of objects")
    return {k: v for each in sent for k, v in _dictionary(call, Fields(each)).items()}


def _languages(key: str) -> dict[str, Any]:
    return dict(zip(("source_lang", "target_lang"), key.split(">", 1), strict=True))


def _summaries(dictionaries: dict[str, Entries]) -> list[dict[str, Any]]:
    return [_languages(key) | {"entry_count": len(own)} for key, own in dictionaries.items()]


def _described(call: Call, glossary: StoredGlossary) -> dict[str, Any]:
    names = ("glossary_id", "name", "creation_time")
    common: dict[str, Any] = {name: getattr(glossary, name) for name in names}
    if _is_third(call):
        return common | {"dictionaries": _summaries(glossary.dictionaries)}
    _only_key(glossary)
    return common | {"ready": True} | _summaries(glossary.dictionaries)[0]


ENDPOINTS = [
    Endpoint("GET", "/v2/glossary-language-pairs", language_pairs),
    *(
        Endpoint(method, f"/{version}/glossaries{path}", answer)
        for version in ("v2", "v3")
        for method, path, answer in (
            ("POST", "", create),
            ("GET", "", listing),
            ("GET", "/{name}", describe),
            ("DELETE", "/{name}", delete),
            ("GET", "/{name}/entries", entries),
        )
    ),
    Endpoint("PATCH", "/v3/glossaries/{name}", update),
    Endpoint("PUT", "/v3/glossaries/{name}/dictionaries", replace_dictionary),
    Endpoint("DELETE", "/v3/glossaries/{name}/dictionaries", delete_dictionary),
]
