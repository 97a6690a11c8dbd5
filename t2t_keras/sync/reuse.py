"""Exact matches of people's translations, from anywhere in the project."""

import functools
import html
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from t2t_keras.corpus.pairs import Message
from t2t_keras.formats.document import Unit
from t2t_keras.sync.lock import Author, digest
from t2t_keras.text.placeholders import find_placeholders, formats
from t2t_keras.text.plurals import forms_for
from t2t_keras.text.segments import Code, Role, Segment, joined, with_own_codes, written
from t2t_keras.translation.memory import may_mean_same

# Such as XLIFF's <x id="NAME"/>. Its other attributes only describe it.
_MARKER = re.compile(r"""<[^<>]*?\sid=["']([^"']*)["'](?:[^"'<>]|"[^"]*"|'[^']*')*/>""")
_GAPS = Role.SPACE, Role.BREAK


class Known(NamedTuple):
    """A person's translation."""

    source: str  # Its digest.
    form: str  # A plural form. A block of prose, which is reused as it is written, has its kind.
    context: str
    target: Segment
    is_orphan: bool = False  # Its key or its paragraph has gone.
    sense: str = ""


class Reused(NamedTuple):
    target: Segment
    author: Author


def as_message(unit: Unit, target: Segment) -> Message:
    """For the memory, which knows no format: with a placeholder for each code that is a word."""

    def plain(item: str | Code) -> str:
        if isinstance(item, str):
            return item
        if item.role is Role.WORD:
            return "{" + "_".join(re.findall(r"\w+", _name(item)))[:60] + "}"
        return " " if item.role in _GAPS else ""

    source, translation = ("".join(map(plain, with_own_codes(x))) for x in (unit.source, target))
    return Message(source, translation, unit.sense, unit.key, unit.plural_form)


def source_digest(unit: Unit) -> str:
    return digest(meaning(unit.source))


def meaning(segment: Segment) -> str:
    """Its text, with each code spelled in one way, as two tools may write the same one apart."""
    return "".join([item if isinstance(item, str) else _name(item) for item in segment])


def _name(code: Code) -> str:
    if code.node is None and not code.parts:
        return code.text
    if marker := _MARKER.fullmatch(code.text):
        return f"<{marker[1]}>"
    parts = (part if isinstance(part, str) else meaning(part) for part in code.parts)
    return html.unescape(code.text) + "".join(parts)


class Matches:
    """Of one language."""

    def __init__(self, known: Iterable[Known], language: str) -> None:
        self._known: dict[tuple[str, str], list[Known]] = defaultdict(list)
        for each in known:
            self._known[each.source, each.form].append(each)
        forms = forms_for({"other": ""}, "", language)
        self._for_millions = {form.category for form in forms if form.count == 1_000_000}

    @functools.cached_property
    def sources(self) -> set[str]:
        return {source for source, _ in self._known}

    def of_unit(self, unit: Unit) -> Reused | None:
        found = self._of_form(unit, unit.plural_form)
        # Few translators write French's form for millions, and their plural is closer than ours.
        if not found and unit.plural_form in self._for_millions:
            found = self._of_form(unit, "other")
            return found and found._replace(author=Author.MACHINE)
        return found

    def _of_form(self, unit: Unit, form: str) -> Reused | None:
        found = self._known.get((source_digest(unit), form), [])
        found = [x for x in found if may_mean_same(written(unit.source), unit.sense, x.sense)]
        fitted = (each._replace(target=_fitted(each.target, unit.source)) for each in found)
        return _chosen([each for each in fitted if each.target], unit.context)

    def of_block(self, source: str, form: str) -> Reused | None:
        return _chosen(self._known.get((source, form), []), "")


def _chosen(candidates: list[Known], context: str) -> Reused | None:
    """A match is the machine's guess if it is from another context, or if people disagree."""
    same = [each for each in candidates if each.context == context]
    for each in same:
        if each.is_orphan:  # It has moved, and whoever tidies up will delete the original.
            return Reused(each.target, Author.PERSON)
    texts = {written(each.target): each.target for each in same or candidates}
    for text, _ in Counter(written(each.target) for each in same or candidates).most_common(1):
        return Reused(texts[text], Author.REUSED if same and len(texts) == 1 else Author.MACHINE)
    return None


def _fitted(target: Segment, source: Segment) -> Segment:
    """With the codes of this source's document. Empty if it has other codes or placeholders."""
    free = [item for item in with_own_codes(source) if isinstance(item, Code)]
    fitted: Segment = []
    for item in with_own_codes(target):
        if isinstance(item, str):
            fitted += find_placeholders(item)
        elif twins := [x for x in free if (x.role, _name(x)) == (item.role, _name(item))]:
            fitted.append(twins[0])
            free.remove(twins[0])
        else:
            return []
    is_complete = not free and formats(meaning(target)) == formats(meaning(source))
    return joined(fitted) if is_complete else []
