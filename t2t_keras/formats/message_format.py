"""Java's messages: MessageFormat with its quotes and choices, and Bean Validation's expressions."""

import itertools
import re
from collections.abc import Iterator

import regex

from t2t_keras.text.placeholders import FORMAT
from t2t_keras.text.plurals import with_count
from t2t_keras.text.segments import Code, Role, Segment, joined, with_own_codes, written

_NUMBERED = re.compile(r"(?<!\$)\{\d+[,}]")
_ICU = re.compile(r",\s*(?:plural|select|selectordinal)\s*,")
_EXPRESSION = r"\$\{(?:'[^']*+'|\"[^\"]*+\"|[^{}'\"]|\{[^{}]*+\})*+\}"
# A lone apostrophe is a slip that its author meant as text, unless it quotes a brace.
_TOKEN = regex.compile(
    rf"''|'(?P<quoted>[{{}}](?:[^']|'')*+)'|(?P<expression>{_EXPRESSION})"
    r"|(?P<argument>\{(?:'[^']*+'|[^{}]|(?&argument))*+\})|(?P<unclosed>\{)"
)
_QUOTE = re.compile(r"''|'((?:[^']|'')*+)'")
_BRACES = re.compile(r"([{}](?:\S*[{}])?)")
_SIMPLE_ARGUMENT = re.compile(r"\{([\w.]+)(?:,[^{}]*)?\}")
_BRANCH = r"(?P<branch>(?:'[^']*+'|[^'|#<≤])*)"
_LIMIT = r"(?P<limit>[^'|#<≤{}]+[#<≤])"
_CHOICE = regex.compile(
    rf"\{{(?P<name>\d+),\s*choice\s*,{_LIMIT}{_BRANCH}(?:\|{_LIMIT}{_BRANCH})*\|?\}}"
)
_EXAMPLES = {"0#": 0, "1#": 1, "1<": 5, "2#": 5}  # A count for each of the usual limits.
# Any string of an expression. One that follows an operator which yields it is shown.
_STRING = re.compile(r"""(?P<yields>(?:[?:]|\+=)\s*)?(['"])(?P<words>(?:\\.|(?!\2)[^\\])*+)\2""")
_IN_STRING = str.maketrans("'\"", "’”", "\\{}")


def parse(message: str) -> Segment:
    """As a user sees it. Simple arguments such as {0} and {min} stay in its text."""
    if _is_message_format(message):
        return _pattern(message)
    pieces: Segment = re.split(f"({_EXPRESSION})", message)
    pieces[1::2] = [_expression(str(piece)) for piece in pieces[1::2]]
    return joined(pieces)


def spelled(translation: Segment, message: str) -> str:
    """`message` is the source. Only with a numbered argument does it go through MessageFormat."""
    if _is_message_format(message):
        return _spelled_pattern(translation, set(_SIMPLE_ARGUMENT.findall(message)))
    return "".join(x if isinstance(x, str) else _spelled_code(x, set()) for x in translation)


def _is_message_format(message: str) -> bool:
    """ICU's plurals have looser rules for quotes, and are found in any text."""
    if not _NUMBERED.search(message) or _ICU.search(message):
        return False
    return not any(token["unclosed"] for token in _TOKEN.finditer(message))


def _pattern(pattern: str) -> Segment:
    segment: Segment = []
    done = 0
    for token in _TOKEN.finditer(pattern):
        segment.append(pattern[done : token.start()])
        if token["expression"]:
            segment.append(_expression(token[0]))
        elif token["argument"]:
            segment.append(_argument(token[0]))
        else:
            pieces = enumerate(_BRACES.split(_unquoted(token[0])))
            segment += [Code(Role.WORD, x, node="braces") if n % 2 else x for n, x in pieces]
        done = token.end()
    return joined([*segment, pattern[done:]])


def _argument(argument: str) -> str | Code:
    if choice := _CHOICE.fullmatch(argument):
        parts: list[str | Segment] = []
        done = 0
        for limit, (start, end) in zip(
            choice.captures("limit"), choice.spans("branch"), strict=True
        ):
            branch = _unquoted(argument[start:end])
            # A branch with a brace goes through MessageFormat once more.
            segment: Segment = _pattern(branch) if "{" in branch else [branch]
            count = _EXAMPLES.get(limit.strip())
            parts += [argument[done:start], with_count(segment, count, choice["name"])]
            done = end
        return Code(Role.WORD, node="choice", parts=[*parts, argument[done:]])
    is_simple = _SIMPLE_ARGUMENT.fullmatch(argument) and FORMAT.fullmatch(argument)
    return argument if is_simple else Code(Role.WORD, argument, node="syntax")


def _expression(expression: str) -> Code:
    """With a branch for each string that it may show, as in ${strict ? 'above' : 'at least'}."""
    parts: list[str | Segment] = []
    done = 0
    for string in _STRING.finditer(expression):
        is_plain = string["words"] == string["words"].translate(_IN_STRING)
        if string["yields"] and is_plain and any(map(str.isalpha, string["words"])):
            parts += [expression[done : string.start("words")], [string["words"]]]
            done = string.end("words")
    if not parts:
        return Code(Role.WORD, expression, node="syntax")
    return Code(Role.WORD, node="expression", parts=[*parts, expression[done:]])


def _unquoted(text: str) -> str:
    return _QUOTE.sub(lambda quote: (quote[1] or "''").replace("''", "'"), text)


def _spelled_pattern(segment: Segment, names: set[str]) -> str:
    """`names` are those of the source's arguments. Any other brace is text."""
    pieces = []
    for is_text, run in itertools.groupby(_runs(segment, names), key=lambda each: each[0]):
        text = "".join(piece for _, piece in run)
        pieces.append(_BRACES.sub(r"'\1'", text.replace("'", "''")) if is_text else text)
    return "".join(pieces)


def _runs(segment: Segment, names: set[str]) -> Iterator[tuple[bool, str]]:
    """Each piece after whether it is text, and not syntax."""
    for item in with_own_codes(segment):
        if isinstance(item, Code):
            yield item.node == "braces", _spelled_code(item, names)
            continue
        done = 0
        for argument in _SIMPLE_ARGUMENT.finditer(item):
            if argument[1] in names:
                yield from ((True, item[done : argument.start()]), (False, argument[0]))
                done = argument.end()
        yield True, item[done:]


def _spelled_code(code: Code, names: set[str]) -> str:
    def branch(segment: Segment) -> str:
        if code.node == "choice":
            return _spelled_branch(segment, names)
        return written(segment).translate(_IN_STRING)

    if code.node not in ("choice", "expression"):
        return written([code])
    return "".join(part if isinstance(part, str) else branch(part) for part in code.parts)


def _spelled_branch(segment: Segment, names: set[str]) -> str:
    text = written(segment)
    has_braces = any(is_text and _BRACES.search(x) for is_text, x in _runs(segment, names))
    signs = "|#<≤{}" if has_braces else "|#<≤"
    pattern = _spelled_pattern(segment, names) if "{" in text else text
    return re.sub(f"[{signs}](?:[{signs}']*[{signs}])?", r"'\g<0>'", pattern.replace("'", "''"))
