"""A text written so that no dialect reads it as syntax."""

import re
from collections.abc import Mapping

from t2t_keras.formats.markdown.inline import ADDRESS
from t2t_keras.text.tags import UNWRITABLE

# Syntax only beside certain neighbours. They are escaped where a text is misread without that.
DOUBTFUL = "[]!$~^=+:(@"
# Python-Markdown takes a backslash before few signs, and Liquid before none. All take an entity.
_AFTER_BACKSLASH = "\\*_[]#+-.!>|"
_SYNTAX = (
    r"\\(?![^\W_]| )|[`*{]|<(?! )|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])"
    r"|(?<!\S)#(?=#*\s*$)"  # It would close a heading.
)
_BLOCK_START = re.compile(
    r"""^\d+(?=[.)](?:\s|$))|^(?=
    [-+~](?:\s|$)|[-=+^|:\s]+$|[#>]|:(?:[\s:]|\S[^:]*:(?:\s|$))|~~~|!!!|\?\?\?|===|///|\$\$|\+\+\+
    |%(?![sd]\b|[(\d])|\(\S+\)=$|-+8<|\[(?:[!^]|TOC|[^\]]*\]:)|(?:im|ex)port\s
    )""",
    re.VERBOSE,
)


def escaped(text: str, spellings: Mapping[str, str], starts_line: bool) -> str:
    """`spellings` has further signs to escape, each with the way to write it."""
    text = re.sub(r"[ \t\r\n]+", " ", UNWRITABLE.sub("", text))
    if starts_line and (start := _BLOCK_START.match(text := text.lstrip(" "))):
        sign, rest = text[start.end()], text[start.end() + 1 :]
        return start[0] + spelling(sign) + escaped(rest, spellings, starts_line=False)
    signs = "".join(f"|{re.escape(sign)}" for sign in sorted(spellings))

    def spelled(found: re.Match[str]) -> str:
        return found["address"] or spellings.get(found[0]) or spelling(found[0])

    return re.sub(f"(?P<address>{ADDRESS.pattern})|{_SYNTAX}{signs}", spelled, text)


def apart(before: str, text: str, after: str) -> str:
    """Maths counts only with no digit beside it, and an icon only with no letter."""
    for mark, neighbour in (("$", r"\d"), (":", r"[^\W_]")):
        if before.endswith(mark):
            text = re.sub(f"^{neighbour}", lambda found: spelling(found[0]), text)
        if after.startswith(mark):
            text = re.sub(f"{neighbour}$", lambda found: spelling(found[0]), text)
    return text


def spelling(sign: str) -> str:
    if sign in _AFTER_BACKSLASH:
        return "\\" + sign
    return {"<": "&lt;", "&": "&amp;"}.get(sign, f"&#{ord(sign)};")
