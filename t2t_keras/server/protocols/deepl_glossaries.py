"""DeepL's glossaries. Version 2 has one direction in each, and version 3 has several."""

import dataclasses
from collections.abc import Callable
from typing import Any

from starlette.responses import Response

from t2t_keras.config.direction import Direction
from t2t_keras.server.endpoints import Call, Endpoint, in_thread
from t2t_keras.server.errors import ApiError
from t2t_keras.server.glossaries import Entries, StoredGlossary, parse_entries
from t2t_keras.server.protocols.deepl_languages import bare
from t2t_keras.server.requests import Fields, json_response
from t2t_keras.text.languages import Language


def create(call: Call) -> Response:
    dictionaries = _dictionaries(call) if _is_third(call) else _dictionary(call, call.fields)
    if not dictionaries:
        raise ApiError("Invalid request: missing dictionaries parameter")
    made = call.service.glossaries.add(StoredGlossary(call.fields.text("name"), dictionaries))
    return json_response(_described(call, made), 201)


def listing(call: Call) -> dict[str, Any]:
    stored = call.service.glossaries.listed()
    shown = (each for each in stored if _is_third(call) or len(each.dictionaries) == 1)
    return {"glossaries": [_described(call, each) for each in shown]}


def describe(call: Call) -> dict[str, Any]:
    return _described(call, _named(call))


def delete(call: Call) -> Response:
    call.service.glossaries.delete(call.request.path_params["name"])
    return Response(status_code=204)


def entries(call: Call) -> Any:
    glossary = _named(call)
    key = _key_in(glossary, call.fields) if _is_third(call) else _only_key(glossary)
    text = "\n".join("\t".join(entry) for entry in glossary.dictionaries[key].items())
    if _is_third(call):
        return {"dictionaries": [_languages(key) | {"entries": text, "entries_format": "tsv"}]}
    return Response(text, media_type="text/tab-separated-values")


def update(call: Call) -> dict[str, Any]:
    """The entries that it sends join those that are there."""
    sent = _dictionaries(call)

    def updated(old: StoredGlossary) -> StoredGlossary:
        name = call.fields.text("name", old.name)
        return dataclasses.replace(old, name=name, dictionaries=_joined(old.dictionaries, sent))

    return _described(call, _change(call, updated))


def replace_dictionary(call: Call) -> dict[str, Any]:
    sent = _dictionary(call, call.fields)
    _change(call, lambda old: dataclasses.replace(old, dictionaries=old.dictionaries | sent))
    return _summaries(sent)[0]


def delete_dictionary(call: Call) -> Response:
    def without_it(old: StoredGlossary) -> StoredGlossary:
        kept = dict(old.dictionaries)
        del kept[_key_in(old, call.fields)]
        return dataclasses.replace(old, dictionaries=kept)

    _change(call, without_it)
    return Response(status_code=204)


def _is_third(call: Call) -> bool:
    return call.request.scope["path"].startswith("/v3/")


def _named(call: Call) -> StoredGlossary:
    return call.service.glossaries.get(call.request.path_params["name"])


def _change(call: Call, edit: Callable[[StoredGlossary], StoredGlossary]) -> StoredGlossary:
    return call.service.glossaries.change(call.request.path_params["name"], edit)


def _key(fields: Fields) -> str:
    return Direction(bare(fields.text("source_lang")), bare(fields.text("target_lang"))).key


def _key_in(glossary: StoredGlossary, fields: Fields) -> str:
    if _key(fields) not in glossary.dictionaries:
        raise ApiError("The glossary has no dictionary for these languages.", 404)
    return _key(fields)


def _only_key(glossary: StoredGlossary) -> str:
    if len(glossary.dictionaries) != 1:
        raise ApiError("This glossary has several directions or none: use /v3/glossaries.")
    return next(iter(glossary.dictionaries))


def _dictionary(call: Call, fields: Fields) -> dict[str, Entries]:
    key = _key(fields)
    direction = Direction.stored_as(key)
    # In version 3 a dictionary may wait for its model, or be for another server of the folder.
    if not (_is_third(call) and all(map(Language.of, direction))):
        call.service.choose(*direction)  # It refuses a direction that is not served.
    return {key: parse_entries(fields.text("entries"), fields.text("entries_format", "tsv"), key)}


def _dictionaries(call: Call) -> dict[str, Entries]:
    sent = call.fields.values.get("dictionaries") or []
    if not isinstance(sent, list) or not all(isinstance(each, dict) for each in sent):
        raise ApiError("Invalid request: dictionaries parameter is not a list of objects")
    joined: dict[str, Entries] = {}
    for each in sent:  # Those for pt-BR and pt-PT have the same key.
        joined = _joined(joined, _dictionary(call, Fields(each)))
    return joined


def _joined(old: dict[str, Entries], new: dict[str, Entries]) -> dict[str, Entries]:
    return old | {key: old.get(key, {}) | own for key, own in new.items()}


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


_ROUTES: list[tuple[str, str, str, Callable[[Call], Any]]] = [
    ("POST", "v2 v3", "", create),
    ("GET", "v2 v3", "", listing),
    ("GET", "v2 v3", "/{name}", describe),
    ("DELETE", "v2 v3", "/{name}", delete),
    ("GET", "v2 v3", "/{name}/entries", entries),
    ("PATCH", "v3", "/{name}", update),
    ("PUT", "v3", "/{name}/dictionaries", replace_dictionary),
    ("DELETE", "v3", "/{name}/dictionaries", delete_dictionary),
]
ENDPOINTS = [
    Endpoint(method, f"/{version}/glossaries{path}", in_thread(answer))
    for method, versions, path, answer in _ROUTES
    for version in versions.split()
]
