"""The format strings that a flag such as c-format declares: their arguments, and their escapes."""

import functools
import itertools
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from t2t_keras.text.placeholders import FORMAT
from t2t_keras.text.segments import Code, Role, Segment, joined, with_own_codes, written


class Dialect(NamedTuple):
    # A `literal` stands for a sign, and a `stray` sign is an error. All else is a directive. It may
    # have a `name`, without which its place counts, and a `kind` of value.
    pattern: re.Pattern[str]
    escape: Callable[[str], str] = str  # Of a stray sign.


def _dialect(directive: str, stray: str = "(?!)", literal: str = "(?!)") -> Dialect:
    pattern = re.compile(rf"(?P<literal>{literal})|{directive}|(?P<stray>{stray})")
    return Dialect(pattern, str if literal == "(?!)" else lambda sign: sign * 2)


_WIDTH = r"[-+ #0']*+(?:\d++|\*(?:\d+\$)?)?(?:\.(?:\d*+|\*(?:\d+\$)?))?"
_C = _dialect(
    rf"%(?P<name>\d+\$)?{_WIDTH}I?(?P<kind><PRI\w+>|(?:hh?|ll?|[LqjzZt])?[a-zA-Z@])", "%", "%%"
)
_PYTHON = _dialect(rf"%(?P<name>\([^()]*\))?{_WIDTH}[hlL]?(?P<kind>[a-zA-Z])", "%", "%%")
_PRINTF = _dialect(
    rf"%(?P<name>\d+\$|<\w+>|\{{\w+\}}|\d+(?=%))?(?:(?<=\}})|(?<=\d)%|,?{_WIDTH}"
    r"(?P<kind>(?:[hlLvtT](?=[a-zA-Z]))*[a-zA-Z]))",
    "%",
    "%%",
)
_FIELD = r"\{(?P<name>[\w.\[\]]*)(?P<kind>[!:,](?:[^{}]|\{\w*\})*+)?\}"
_BRACES = _dialect(_FIELD, "[{}]", r"\{\{|\}\}")
# Java's MessageFormat, where an apostrophe quotes all up to the next one.
_ELEMENT = r"\{(?P<name>\d+)(?:,\s*(?P<kind>\w+)(?:[^{}]|\{[^{}]*\})*+)?\}"
_JAVA = _dialect(_ELEMENT, "[{}]", r"''|'(?:[^']|'')*+'?")
_JAVA_ELEMENT = re.compile(_ELEMENT)
_JAVA_SIGNS = re.compile("[{}']+")
_DIALECTS = {
    **dict.fromkeys(("c", "objc"), _C),
    "python": _PYTHON,
    **dict.fromkeys(("awk", "boost", "d", "elisp", "gcc-internal", "go", "java-printf"), _PRINTF),
    **dict.fromkeys(("javascript", "librep", "lua", "perl", "php", "ruby", "tcl"), _PRINTF),
    **dict.fromkeys(("python-brace", "csharp", "c++", "rust"), _BRACES),
    "java": _JAVA,
    "perl-brace": _dialect(r"\{(?P<name>[a-zA-Z_]\w*)\}"),
    "qt": _dialect(r"%L?(?P<name>\d\d?)"),
    "qt-plural": _dialect(r"%L?(?P<name>n)"),
    **dict.fromkeys(("kde", "kde-kuit"), _dialect(r"%(?P<name>[1-9]\d*)")),
    **dict.fromkeys(("smalltalk", "ycp"), _dialect(r"%(?P<name>[1-9])", "%", "%%")),
    "sh": _dialect(r"\$(\{)?(?P<name>[a-zA-Z_][a-zA-Z\d_]*)(?(2)\})", r"\$"),
    **dict.fromkeys(("lisp", "scheme"), _dialect(r"~[\d,:@]*(?P<kind>[a-zA-Z])", "~", "~[~%&]")),
}
_SAME_KINDS = str.maketrans("ixXoFeEgG", "duuufffff")


class FormatString:
    """What a message's flags ask of its translations. `source` is the text that msgfmt goes by."""

    def __init__(self, flags: Sequence[str], source: str) -> None:
        self.source = source
        names = (flag.removeprefix("possible-").removesuffix("-format") for flag in flags)
        declared = (_DIALECTS[name] for name in names if name in _DIALECTS)
        # msgfmt asks nothing if the source itself is no such format string.
        self.dialects = [each for each in declared if _arguments(each, source) is not None]

    def accepts(self, text: str, may_leave_out: bool = False) -> bool:
        """A plural form for a few counts may leave an argument out, as in "One file"."""
        has_same_ends = _line_ends(text) == _line_ends(self.source)
        return has_same_ends and all(self._fits(x, text, may_leave_out) for x in self.dialects)

    def read(self, text: str) -> Segment:
        """With a code for each directive that would not be found in plain text, as %<PRIu64>."""
        segment: Segment = [text]
        for dialect in self.dialects:
            found = (_with_codes(dialect, x) if isinstance(x, str) else [x] for x in segment)
            segment = joined(itertools.chain.from_iterable(found))
        return segment

    def write(self, segment: Segment) -> str:
        items = segment
        for dialect in self.dialects:
            if dialect is _JAVA:  # A tag or an address may hold an apostrophe too.
                items = [
                    self._quoted(x) if isinstance(x, str) else x for x in with_own_codes(items)
                ]
            elif not self._fits(dialect, written(items), may_leave_out=False):
                items = [self._escaped(dialect, x) if isinstance(x, str) else x for x in items]
        # Each of these two has a meaning in a compiled catalogue.
        text = re.sub("[\0\x04]", "", written(items))
        begins, ends = _line_ends(self.source)
        if text.startswith("\n") != begins:
            text = "\n" + text if begins else text.lstrip("\n")
        if text.endswith("\n") != ends:
            text = text + "\n" if ends else text.rstrip("\n")
        return text

    def _fits(self, dialect: Dialect, text: str, may_leave_out: bool) -> bool:
        given, wanted = _arguments(dialect, text), _arguments(dialect, self.source) or set()
        if given is None or given == wanted:
            return given is not None
        # Python refuses a tuple with a value to spare.
        is_tuple = dialect is _PYTHON and any(name.isdecimal() for name, _ in wanted)
        return may_leave_out and given < wanted and not is_tuple

    def _escaped(self, dialect: Dialect, text: str) -> str:
        """Under a format flag every % or brace counts, also one that was meant as text."""

        def escape(found: re.Match[str]) -> str:
            if found["literal"] or not found["stray"] and self._has(dialect, found):
                return found[0]
            return re.sub("[%{}~]", lambda sign: dialect.escape(sign[0]), found[0])

        return dialect.pattern.sub(escape, text)

    def _quoted(self, text: str) -> str:
        pieces, done = [], 0
        for element in _JAVA_ELEMENT.finditer(text):
            if self._has(_JAVA, element):
                pieces += [_JAVA_SIGNS.sub(_quote, text[done : element.start()]), element[0]]
                done = element.end()
        return "".join([*pieces, _JAVA_SIGNS.sub(_quote, text[done:])])

    def _has(self, dialect: Dialect, directive: re.Match[str]) -> bool:
        """Whether the source has this directive, or one with its name."""
        if name := directive.groupdict().get("name"):
            wanted = _arguments(dialect, self.source) or set()
            return any(name.strip("$") == each for each, _ in wanted)
        return any(directive[0] == each[0] for each in dialect.pattern.finditer(self.source))


@functools.lru_cache(maxsize=64)
def _arguments(dialect: Dialect, text: str) -> set[tuple[str, str]] | None:
    """The name or place of each, and its kind. None if the text is no such format string."""
    arguments, places = set(), map(str, itertools.count(1))
    for found in dialect.pattern.finditer(text):
        if found["stray"]:
            return None
        if found["literal"]:
            continue
        name, kind = (found.groupdict().get(each) or "" for each in ("name", "kind"))
        if not name and "*" in found[0]:  # A width that is an argument too.
            arguments |= {(next(places), "d") for _ in range(found[0].count("*"))}
        arguments.add((name.strip("$") or next(places), kind.translate(_SAME_KINDS)))
    return arguments


def _with_codes(dialect: Dialect, text: str) -> Segment:
    segment: Segment = []
    done = 0
    for found in dialect.pattern.finditer(text):
        if dialect is _JAVA and found["literal"]:
            segment += [text[done : found.start()], _unquoted(found[0])]
        # In "50% done", xgettext took a word's first letter for a directive.
        elif not FORMAT.fullmatch(found[0]) and not found[0].startswith("% "):
            segment += [text[done : found.start()], Code(Role.WORD, found[0])]
        else:
            continue
        done = found.end()
    return [*segment, text[done:]]


def _quote(signs: re.Match[str]) -> str:
    doubled = signs[0].replace("'", "''")
    return f"'{doubled}'" if doubled.strip("'") else doubled


def _unquoted(quoted: str) -> str | Code:
    """'{0}' stays quoted, so that it is told from {0}."""
    if quoted == "''":
        return "'"
    if _JAVA_ELEMENT.search(quoted) and quoted.endswith("'"):
        return Code(Role.WORD, quoted, node=quoted)
    return re.sub("'('?)", r"\1", quoted)


def _line_ends(text: str) -> tuple[bool, bool]:
    return text.startswith("\n"), text.endswith("\n")
