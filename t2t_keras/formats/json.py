"""JSON messages. Only the strings change, so the file keeps its own layout."""

import json
import re
from collections.abc import Iterator, Sequence

from t2t_keras.formats.document import Document, Lines, Source, Unit, edited, monolingual
from t2t_keras.formats.limits import MAX_NESTING
from t2t_keras.text.segments import Translated, written

_TOKEN = re.compile(r'(?P<string>"(?:[^"\\]++|\\.)*+")(?P<is_key>\s*:)?|[][{},]')
# Browser extensions and FormatJS put a message under such a key, with notes beside it.
_MESSAGE_KEYS = {"message", "defaultMessage"}
_NOTE_KEYS = {"description", "placeholders", "id"}


def read(source: Source) -> Document:
    text = source.text()
    strings = list(_strings(text, source))
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        cause = f"this is not valid JSON ({error.msg.removesuffix(' at')}): mend it"
        raise source.fault(f"line {error.lineno}", cause) from None
    noted = {path[:-1] for path, _ in strings if path and path[-1] in _MESSAGE_KEYS}
    noted -= {p[:-1] for p, _ in strings if p and p[-1] not in _MESSAGE_KEYS | _NOTE_KEYS}
    noted.discard(())
    found = [(path, string) for path, string in strings if not _is_note(path, noted)]
    lines = Lines(text)
    values = {path: json.loads(string[0]) for path, string in strings}
    units = [
        Unit(
            lines.place(string.start()),
            [json.loads(string[0])],
            key=_pointer(path),
            note=_note(path, values, noted),
        )
        for path, string in found
    ]

    def write(translations: Sequence[Translated]) -> bytes:
        edits = (
            (*string.span(), _quoted(written(translated.segment)))
            for (_, string), unit, translated in zip(found, units, translations, strict=True)
            if not unit.is_kept(translated)
        )
        return source.encoded(edited(text, edits))

    return monolingual(units, write, is_prose=False)


def _strings(text: str, source: Source) -> Iterator[tuple[tuple[str, ...], re.Match[str]]]:
    """Each value that is a string, after the keys and indices that lead to it."""
    path: list[str] = []
    for token in _TOKEN.finditer(text):
        if token["is_key"]:
            path[-1:] = [token["string"][1:-1]]
        elif token["string"]:
            yield tuple(path), token
        elif token[0] in "]}":
            del path[-1:]
        elif token[0] in "[{":
            path.append("0")
        elif path and path[-1].isdecimal() and len(path[-1]) < 10:
            path[-1] = str(int(path[-1]) + 1)  # In an object, the next key takes its place.
        if len(path) > MAX_NESTING:
            cause = f"values are nested over {MAX_NESTING} deep: flatten them"
            raise source.fault(Lines(text).place(token.start()), cause)


def _pointer(path: tuple[str, ...]) -> str:
    """A JSON Pointer (RFC 6901), so that the key "a.b" differs from b inside a."""
    keys = (json.loads(f'"{key}"') for key in path)
    return "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in keys)


def _note(
    path: tuple[str, ...], values: dict[tuple[str, ...], str], noted: set[tuple[str, ...]]
) -> str:
    """The description beside a message, or under Flutter's @key."""
    holder = path[:-1] if path[:-1] in noted else (*path[:-1], "@" + "".join(path[-1:]))
    return values.get((*holder, "description"), "")


def _is_note(path: tuple[str, ...], noted: set[tuple[str, ...]]) -> bool:
    """Flutter's notes, and $schema, have a sign before their key."""
    return any(
        key.startswith(("@", "$schema")) or key in _NOTE_KEYS and path[:depth] in noted
        for depth, key in enumerate(path)
    )


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).encode(errors="backslashreplace").decode()
