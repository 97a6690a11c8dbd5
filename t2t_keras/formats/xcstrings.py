"""Xcode's string catalogues, which hold a table's messages in all of its languages."""

import copy
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, TypedDict

import msgspec

from t2t_keras.base.errors import UserError
from t2t_keras.formats.document import Document, Edit, Lines, Source, State, Unit, edited
from t2t_keras.formats.format_strings import APPLE
from t2t_keras.formats.json_tree import Layout, Node, parse
from t2t_keras.formats.key_values import REPEATED_KEY
from t2t_keras.formats.sides import SIDES, Sides, listed
from t2t_keras.formats.strings import segment_of
from t2t_keras.formats.unpacking import DataFile
from t2t_keras.text.languages import Language, closeness
from t2t_keras.text.placeholders import formats
from t2t_keras.text.plurals import CATEGORIES, with_count
from t2t_keras.text.segments import Translated, written

Tree = dict[str, Any]  # A message in one language: a `_Localization`.
Path = tuple[str, ...]  # The keys that lead to one of its strings.
_SUBSTITUTION = re.compile(r"#@(\w+)@")


class _String(TypedDict, total=False):
    state: str
    value: str
    values: list[str]  # Of a set: the phrases of an App Shortcut.


class _Localization(TypedDict, total=False):
    stringUnit: _String
    stringSet: _String
    variations: "dict[str, dict[str, _Localization]]"
    substitutions: "dict[str, _Localization]"
    argNum: int
    formatSpecifier: str


class _Entry(TypedDict, total=False):
    comment: str
    extractionState: str
    shouldTranslate: bool
    localizations: dict[str, _Localization]


class _Message(NamedTuple):
    place: str
    node: Node
    fields: _Entry
    base_language: str

    @property
    def is_locked(self) -> bool:
        """A stale message has gone from the program."""
        is_stale = self.fields.get("extractionState") == "stale"
        return is_stale or not self.fields.get("shouldTranslate", True)

    def tree(self, language: str) -> Tree:
        """With no text in the base language, a message is its key."""
        tree = dict(self.fields.get("localizations", {}).get(language, {}))
        if language == self.base_language and not _strings(tree):
            return {"stringUnit": {"value": self.node.name}}
        return tree

    def is_begun(self, language: str) -> bool:
        sources = _strings(self.tree(self.base_language))
        return any(
            _has_text(string, sources.get(path, {}).get("value", self.node.name))
            for path, string in _strings(self.tree(language)).items()
        )


def read(source: Source) -> Document:
    root = parse(source)
    messages, labels, left_out = _messages(root, source)
    language, layout = _target_language(labels, source), Layout.of(root)
    for message in messages:
        if "stringSet" in message.tree(labels[0]):
            left_out.append((message.place, "the phrases of an App Shortcut need a person"))
    found = source.limited(
        (number, path, unit)
        for number, message in enumerate(messages)
        for path, unit in _units(message, language, source)
    )

    def write(translations: Mapping[int, Translated]) -> bytes:
        strings: dict[int, dict[Path, _String]] = defaultdict(dict)
        for index, translated in translations.items():
            number, path, unit = found[index]
            strings[number][path] = _translated_string(unit, translated)
        edits: list[Edit] = []
        for number, new in strings.items():
            message = messages[number]
            edits += layout.edits(message.node, _with_strings(message, language, new, source))
        return source.encoded(edited(root.text, edits))

    units = [unit for *_, unit in found]
    return Document(units, write, is_prose=False, is_bilingual=True, left_out=left_out)


def pairs(file: DataFile, sides: Sides, dropped: Counter[str]) -> Iterator[tuple[str, str]]:
    source = Source(file, sides.config.encoding)
    messages, labels, _ = _messages(parse(source), source)
    languages = _picked_languages(file, labels, sides)
    for message in messages:
        sources, targets = (_finished(message, language) for language in languages)
        for path, text in sources.items():
            if message.is_locked:
                dropped["stale or not to be translated"] += 1
            elif path not in targets:
                dropped["untranslated"] += 1
            elif "plural" in path and formats(text).total() != formats(targets[path]).total():
                dropped["plural forms with other placeholders"] += 1
            else:
                yield text, targets[path]


# Reading


def _messages(
    root: Node, source: Source
) -> tuple[list[_Message], list[str], list[tuple[str, str]]]:
    """And the file's languages, with its base language first, and what is left out."""
    members = root.members()
    base, strings = members.get("sourceLanguage"), members.get("strings")
    if not (base and isinstance(base.value, str) and strings and isinstance(strings.value, dict)):
        cause = 'a string catalogue has "sourceLanguage" and "strings": give one that Xcode saved'
        raise source.fault("line 1", cause)
    lines, messages = Lines(root.text), []
    for node in source.limited(strings.children()):
        place = lines.place(node.start)
        try:
            messages.append(_Message(place, node, msgspec.convert(node.value, _Entry), base.value))
        except msgspec.ValidationError as error:
            cause = f"this message is not as Xcode writes it ({error}): fix it"
            raise source.fault(place, cause) from None
    last = {message.node.name: message for message in messages}
    left_out = [(each.place, REPEATED_KEY) for each in messages if each is not last[each.node.name]]
    labels = (label for each in messages for label in each.fields.get("localizations", {}))
    return list(last.values()), list(dict.fromkeys([base.value, *labels])), left_out


def _strings(tree: Tree, path: Path = ()) -> dict[Path, _String]:
    found: dict[Path, Any] = {}
    for name, child in tree.items():
        if name in ("stringUnit", "stringSet"):
            found[*path, name] = child
        elif isinstance(child, dict):
            found |= _strings(child, (*path, name))
    return found


def _target_language(labels: list[str], source: Source) -> str:
    """As the file names it, or as Xcode would."""
    if not (tag := source.target_tag):
        raise UserError(f"{source.file} needs the name of the language to add: give --target_lang.")
    ours, base = Language.of(source.source_lang), Language.of(labels[0])
    if ours and base and ours.code != base.code or closeness(tag, labels[0]) == 2:
        raise UserError(
            f"{source.file} is translated from {labels[0]}, and the model translates "
            f"{source.source_lang or 'its source'} into {tag}: give another model or file."
        )
    names = [tag, Language.of(tag).written] if tag in ("zh", "zh-CN", "zh-TW") else [tag]
    return next((x for name in names for x in labels if closeness(name, x) == 2), names[-1])


def _units(message: _Message, language: str, source: Source) -> Iterator[tuple[Path, Unit]]:
    counts: dict[Path, int | None] = {}
    needed = _strings(_blank(message.tree(message.base_language), source, counts))
    present = _strings(message.tree(language)) if message.is_begun(language) else {}
    is_locked = message.is_locked or not _has_same_variations(present, needed)
    for path, string in needed.items():
        if path[-1] == "stringSet":
            continue
        text, target = string["value"], present.get(path, {})
        state = State.LOCKED if is_locked or not text else _state(target, text)
        plural = next((path[:n] for n in range(len(path)) if path[:n] in counts), ())
        variation = plural[:-2] + path[len(plural) : -1]  # Without "plural" and the form.
        unit = Unit(
            place=message.place,
            source=with_count(segment_of(text), counts.get(plural), "arg"),
            target=segment_of(target.get("value", "")) if _has_text(target, text) else None,
            state=state,
            key=message.node.name,
            context="/".join(name for name in variation if name != "variations"),
            note=message.fields.get("comment", ""),
            plural_form="".join(plural[-1:]),
            is_locked_draft=is_locked and _state(target, text) is State.DRAFT,
        )
        yield path, unit


def _blank(tree: Tree, source: Source, counts: dict[Path, int | None], path: Path = ()) -> Tree:
    """The source's tree with the target's plural forms. `counts` gets a number for each."""
    if path[-2:] == ("variations", "plural"):
        texts = {
            category: " ".join(each.get("value", "") for each in _strings(child).values())
            for category, child in tree.items()
        }
        forms = source.plural_forms(texts, zero_is_exact=True)
        counts |= {(*path, form.category): form.count for form in forms}
        tree = {form.category: tree[form.source_category] for form in forms}
    elif path[-1:] == ("stringUnit",):
        return {"state": "new", "value": tree.get("value", "")}
    return {
        name: _blank(child, source, counts, (*path, name)) if isinstance(child, dict) else child
        for name, child in tree.items()
    }


def _has_same_variations(present: dict[Path, _String], needed: dict[Path, _String]) -> bool:
    """A translator may vary by plural or device where the source does not, or the reverse."""

    def shapes(strings: dict[Path, _String]) -> set[Path]:
        return {tuple(name for name in path if name not in CATEGORIES) for path in strings}

    def substitutions(string: _String) -> set[str]:
        return set(_SUBSTITUTION.findall(string.get("value", "")))

    return shapes(present) <= shapes(needed) and all(
        substitutions(present[path]) == substitutions(needed[path])
        for path in present.keys() & needed.keys()
        if present[path].get("value")
    )


def _has_text(target: _String, source: str) -> bool:
    return _state(target, source) is not State.EMPTY


def _state(target: _String, source: str) -> State:
    """Xcode may fill a new string with a copy of its source."""
    state, text = target.get("state", "new"), target.get("value", "")
    if state == "translated":
        return State.TRANSLATED
    if target.get("values"):
        return State.DRAFT
    return State.EMPTY if not text or (state, text) == ("new", source) else State.DRAFT


# Writing


def _translated_string(unit: Unit, translated: Translated) -> _String:
    if translated.outdated and unit.target:
        # Xcode would drop a second text. So the person's stays, marked as Xcode itself marks it.
        return {"state": "needs_review", "value": written(unit.target)}
    state = "translated" if translated.is_reviewed else "needs_review"
    segment, original = translated.segment, written(unit.source)
    if written(segment) not in (original, written(unit.target or [])):
        # The program formats every form of a plural, also one that shows no number.
        escaped = APPLE.with_strays_doubled if unit.plural_form else APPLE.escaped_like
        segment = escaped(segment, original)
    return {"state": state, "value": written(segment)}


def _with_strings(
    message: _Message, language: str, strings: dict[Path, _String], source: Source
) -> dict[str, Any]:
    """Forms with no translation are added as new, since Xcode refuses a plural that lacks one."""
    localizations = message.node.value.get("localizations", {})
    tree = copy.deepcopy(localizations[language]) if message.is_begun(language) else {}
    _add_missing(tree, _blank(message.tree(message.base_language), source, {}))
    for path, string in strings.items():
        branch = tree
        for name in path:
            branch = branch[name]
        branch.update(string)
    return {**message.node.value, "localizations": {**localizations, language: tree}}


def _add_missing(tree: Tree, blank: Tree) -> None:
    for name, child in blank.items():
        if name not in tree:
            tree[name] = child
        elif isinstance(child, dict):
            _add_missing(tree[name], child)


# Pairs


def _picked_languages(file: DataFile, labels: list[str], sides: Sides) -> list[str]:
    """What the flags leave open is the base language as the source, and the only other one."""
    picked = [sides.find(file, labels, side) for side in (0, 1)]
    languages = []
    for side, index in enumerate(picked):
        free = [n for n in range(len(labels)) if n not in picked]
        if index is None and sides.languages[side]:
            raise sides.lacks(file, labels, side)
        takes_base = side == 0 and 0 in free
        if index is None and len(free) != 1 and not takes_base:
            flag = f"--{SIDES[side]}_lang"
            raise UserError(f"{file} has the languages {listed(labels)}: give {flag}.")
        picked[side] = index = free[0] if index is None else index
        languages.append(labels[index])
    sides.check_different(file, *map(labels.index, languages))
    sides.settle(file, languages[0], languages[1])
    return languages


def _finished(message: _Message, language: str) -> dict[Path, str]:
    return {
        path: string["value"]
        for path, string in _strings(message.tree(language)).items()
        if string.get("value")
        and (language == message.base_language or string.get("state") == "translated")
    }
