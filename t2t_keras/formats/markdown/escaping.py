"""A segment written so that no dialect reads its text as syntax."""

import enum
import itertools
import re
from collections.abc import Iterator, Mapping

from t2t_keras.formats.markdown.inline import ADDRESS
from t2t_keras.text.segments import Code, Role, Segment, joined, written
from t2t_keras.text.tags import UNWRITABLE

# Python-Markdown takes a backslash before few signs, and Liquid before none. All take an entity.
_AFTER_BACKSLASH = "\\*_[]#+-.!>|"
_SYNTAX = (
    r"\\(?![^\W_]| )|[`*{]|<(?! )|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])"
    r"|(?<!\S)#(?=#*\s*$)"  # It would close a heading.
)
_DOUBTFUL = "[]!$~^=+:(@"  # Syntax only beside certain neighbours.
_SPAN_MARKS = ("*", "_", "~", "==", "^^")
_BLOCK_START = re.compile(
    r"""^\d+(?=[.)](?:\s|$))|^(?=
    [#>:]|[-+~](?:\s|$)|[-=+^|\s]+$|~~~|!!!|\?\?\?|===|///|\$\$|\+\+\+|;*-+8<
    |%(?![sd]\b|[(\d])|\(\S+\)=$|\[(?:[!^]|TOC|[^\]]*\]:)|(?:im|ex)port\s
    )""",
    re.VERBOSE,
)


class _Emphasis(enum.Enum):
    AS_WRITTEN = "With the marks of the source."
    STARS = "A * counts inside a word, where a _ does not."
    APART = "Between a letter and a sign a * does not count, but after the letter's entity it does."
    TAGS = "These always count, but Hugo drops them."


def attempts(segment: Segment, spellings: Mapping[str, str], starts_line: bool) -> Iterator[str]:
    """From the plainest way to write it to the surest. `spellings` has more signs to escape."""
    strict = {sign: spelling(sign) for sign in _DOUBTFUL} | dict(spellings)
    segment = _with_spaces_outside(segment)
    for emphasis in _Emphasis:
        yield _written(segment, spellings, emphasis, starts_line)
        yield _written(segment, strict, emphasis, starts_line)


def spelling(sign: str) -> str:
    if sign in _AFTER_BACKSLASH:
        return "\\" + sign
    return {"<": "&lt;", "&": "&amp;"}.get(sign, f"&#{ord(sign)};")


def _with_spaces_outside(segment: Segment) -> Segment:
    """A mark of emphasis with a space on its inner side does not count."""
    pieces = (re.split(r"^(\s+)|(?<!\s)(\s+)$", x) if isinstance(x, str) else [x] for x in segment)
    items: Segment = []
    for item in filter(None, itertools.chain.from_iterable(pieces)):
        at = len(items)
        while at and _passes(item, items[at - 1]):
            at -= 1
        items.insert(at, item)
    return joined(items)


def _passes(item: str | Code, before: str | Code) -> bool:
    """A space goes before an opening mark, and a closing mark before a space."""
    space, mark, role = (
        (item, before, Role.OPEN) if isinstance(item, str) else (before, item, Role.CLOSE)
    )
    is_mark = isinstance(mark, Code) and mark.role is role and mark.text.startswith(_SPAN_MARKS)
    return is_mark and isinstance(space, str) and space.isspace()


def _written(
    segment: Segment, spellings: Mapping[str, str], emphasis: _Emphasis, starts_line: bool
) -> str:
    # Maths counts only with no digit beside it, and an icon only with no letter.
    barred = {"$": r"\d", ":": r"[^\W_]"}
    if emphasis is _Emphasis.APART:
        barred |= dict.fromkeys("*_~", r"[^\W_]")
    parts = [""]
    for item, following in zip(segment, [*segment[1:], ""], strict=False):
        if isinstance(item, str):
            text = _escaped(item, spellings, starts_line)
            if neighbour := barred.get(parts[-1][-1:]):
                text = re.sub(f"^{neighbour}", lambda found: spelling(found[0]), text)
            if neighbour := barred.get(written([following])[:1]):
                text = re.sub(f"{neighbour}$", lambda found: spelling(found[0]), text)
        else:
            text = _marks(item, emphasis)
        parts.append(text)
        starts_line = text.rstrip(" \t").endswith("\n")
    return "".join(parts).strip(" ")


def _marks(code: Code, emphasis: _Emphasis) -> str:
    if not code.node.emphasis or emphasis is _Emphasis.AS_WRITTEN:
        return code.text
    if emphasis is _Emphasis.TAGS:
        return code.node.emphasis
    return re.sub("^_+", lambda marks: "*" * len(marks[0]), code.text)


def _escaped(text: str, spellings: Mapping[str, str], starts_line: bool) -> str:
    text = re.sub(r"[ \t\r\n]+", " ", UNWRITABLE.sub("", text))
    if starts_line and (start := _BLOCK_START.match(text := text.lstrip(" "))):
        sign, rest = text[start.end()], text[start.end() + 1 :]
        return start[0] + spelling(sign) + _escaped(rest, spellings, starts_line=False)
    # Parsers differ on which bracket a stray one pairs with.
    strays = "[]" if re.search(r"[][]", re.sub(r"\[[^][]*\]", "", text)) else ""
    signs = "".join(f"|{re.escape(sign)}" for sign in sorted({*spellings, *strays}))

    def spelled(found: re.Match[str]) -> str:
        return found["address"] or spellings.get(found[0]) or spelling(found[0])

    return re.sub(f"(?P<address>{ADDRESS.pattern})|{_SYNTAX}{signs}", spelled, text)
