"""The titles and descriptions in a page's front matter: YAML, TOML, or Hugo's JSON."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator, Sequence

from t2t_keras.formats import yaml_tree
from t2t_keras.formats.document import Edit, Lines, Source, Unit, has_letters
from t2t_keras.formats.markdown.piece import Piece, changed
from t2t_keras.text.segments import Translated, written
from t2t_keras.text.tags import UNWRITABLE

# Other values, such as a layout, a slug or a tag, are names.
_PROSE_KEY = re.compile(
    r"(?i)(sub|link|menu|short|nav)?_?title|description|summary|excerpt|abstract|tagline"
    r"|(sidebar|pagination)_label"
)
# A line of dashes before a blank line or a sentence is a rule, with which a page may begin.
_YAML = re.compile(
    r"---[ \t]*\n(?=(?:[ \t]*(?:#.*)?\n)*+[ \t]*(?:[^\n:]+:\s|\{|---))"
    r"((?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|\Z)"
)
_TOML = re.compile(r"\+\+\+[ \t]*\n(?=\s*(?:[#\[+]|[^\n=]+=))((?:.*\n)*?)\+\+\+[ \t]*(?:\n|\Z)")
_JSON = re.compile(r'(\{\s*"(?:.*\n)+?\})[ \t]*(?:\n|\Z)')
# Strings and comments are matched too, so that no key is found inside one.
_TOML_PART = re.compile(
    r"(?m)(?P<table>^[ \t]*\[+[\w.\"' -]+\]+[ \t]*(?:#.*)?$)|#.*"
    r"|(?:^[ \t]*[\"']?(?P<key>[\w-]+)[\"']?[ \t]*=[ \t]*)?"
    r"""(?P<string>"{3}(?:\\[\s\S]|[^\\])*?"{3,5}|'{3}[\s\S]*?'{3,5}|"(?:\\.|[^"\\])*+"|'[^']*')"""
)


def read(text: str, source: Source) -> tuple[list[Piece], int]:
    """Its pieces, and where the body starts."""
    if front := _TOML.match(text):
        return list(_toml(front, source)), front.end()
    if front := _YAML.match(text) or _JSON.match(text):
        return list(_yaml(front, source)), front.end()
    return [], 0


def _yaml(front: re.Match[str], source: Source) -> Iterator[Piece]:
    text, offset, lines = front[1], front.start(1), Lines(front.string)
    for root in yaml_tree.parse(text, source, first_line=2 if offset else 1):
        for key, value in root.pairs():
            is_prose = _PROSE_KEY.fullmatch(key.value) and has_letters([value.value])
            # Another key may take an anchor's value for a name.
            if is_prose and value.is_string and not value.anchor:
                unit = Unit(lines.place(offset + value.start), [value.value])

                def spell(new: str, like: yaml_tree.Node = value) -> str:
                    return yaml_tree.scalar(new, like, text)

                yield _piece(key.value, offset + value.start, offset + value.end, unit, spell)


def _toml(front: re.Match[str], source: Source) -> Iterator[Piece]:
    try:
        values = tomllib.loads("\n" + front[1])  # So that an error has the line's number.
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise source.fault("front matter", f"this is not valid TOML ({error}): fix it") from None
    lines = Lines(front.string)
    for part in _TOML_PART.finditer(front.string, *front.span(1)):
        if part["table"]:
            return
        value = values.get(part["key"])
        if isinstance(value, str) and _PROSE_KEY.fullmatch(part["key"]) and has_letters([value]):
            unit = Unit(lines.place(part.start()), [value])
            yield _piece(part["key"], *part.span("string"), unit, _toml_string)


def _toml_string(text: str) -> str:
    return json.dumps(UNWRITABLE.sub("", text).replace("\x7f", ""), ensure_ascii=False)


def _piece(key: str, start: int, end: int, unit: Unit, spell: Callable[[str], str]) -> Piece:
    def edits(translations: Sequence[Translated]) -> Iterator[Edit]:
        if (new := changed(unit, translations[0])) is not None:
            yield start, end, spell(written(new))

    return Piece(key, start, end, [unit], edits)
