"""The page's glossaries. It sends changes and never whole lists, so no one's term is lost."""

import dataclasses
import functools
import uuid
from typing import Any, NamedTuple

import msgspec

from t2t_keras.config.direction import Direction
from t2t_keras.server.endpoints import Call, Endpoint, in_thread
from t2t_keras.server.errors import ApiError
from t2t_keras.server.glossaries import MAX_TERM_CHARACTERS, Entries, StoredGlossary, is_term
from t2t_keras.server.protocols.deepl_languages import bare
from t2t_keras.server.protocols.page import direction_of
from t2t_keras.server.terms import entries_for
from t2t_keras.text.directions import best_directions


class Change(NamedTuple):
    term: str
    old: str | None  # The translation that the page had loaded. None for a new term.
    new: str | None  # None removes the term.


def listing(call: Call) -> list[dict[str, str]]:
    fitting = (x for x in call.service.glossaries.listed() if entries_for(x, direction_of(call)))
    return [{"id": each.glossary_id, "name": each.name} for each in fitting]


def describe(call: Call) -> dict[str, Any]:
    return _described(call, call.service.glossaries.get(call.request.path_params["name"]))


def create(call: Call) -> dict[str, Any]:
    """A form sends the same `token` each time, so sending it twice makes one glossary."""
    glossaries = call.service.glossaries
    glossary_id = str(uuid.uuid5(uuid.NAMESPACE_OID, call.fields.text("token")))
    if any(each.glossary_id == glossary_id for each in glossaries.listed()):
        return _described(call, glossaries.change(glossary_id, functools.partial(_changed, call)))
    return _described(call, glossaries.add(_changed(call, StoredGlossary("", {}, glossary_id))))


def update(call: Call) -> dict[str, Any]:
    edit = functools.partial(_changed, call)
    return _described(call, call.service.glossaries.change(call.request.path_params["name"], edit))


def _changed(call: Call, stored: StoredGlossary) -> StoredGlossary:
    try:
        changes = msgspec.convert(call.fields.values.get("changes"), list[Change])
    except msgspec.ValidationError:
        raise ApiError("Invalid request: changes parameter is not [term, old, new] lists") from None
    direction = direction_of(call)
    # A new dictionary is stored without regions, as DeepL's routes name it.
    keys = best_directions(list(map(Direction.stored_as, stored.dictionaries)), direction)
    key = (keys[0] if keys else Direction(*map(bare, direction))).key
    entries = _with_changes(stored.dictionaries.get(key, {}), changes)
    name = call.fields.text("name", stored.name)
    return dataclasses.replace(stored, name=name, dictionaries=stored.dictionaries | {key: entries})


def _with_changes(stored: Entries, changes: list[Change]) -> Entries:
    if disputed := [x.term for x in changes if stored.get(x.term) not in (x.old, x.new, None)]:
        theirs = "; ".join(f"{term} = {stored[term]}" for term in disputed)
        raise ApiError(
            f"Nothing was saved, as someone else has set {theirs}. Save again to overrule that.",
            409,
        )
    entries = dict(stored)
    for term, _, new in changes:
        if new is None:
            entries.pop(term, None)
        elif is_term(term) and is_term(new):
            entries[term] = new
        else:
            raise ApiError(
                f"Nothing was saved: give {term[:40]} and its translation at most "
                f"{MAX_TERM_CHARACTERS:,} characters each, and no tab or other control character."
            )
    if not entries:
        raise ApiError("A glossary needs at least one term: add one, or delete the glossary.")
    return entries


def _described(call: Call, stored: StoredGlossary) -> dict[str, Any]:
    terms = list(entries_for(stored, direction_of(call)).items())
    return {"id": stored.glossary_id, "name": stored.name, "terms": terms}


ENDPOINTS = [
    Endpoint(method, f"/page/glossaries{path}", in_thread(answer))
    for method, path, answer in (
        ("GET", "", listing),
        ("POST", "", create),
        ("GET", "/{name}", describe),
        ("PATCH", "/{name}", update),
    )
]
