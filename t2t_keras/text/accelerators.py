"""The mark before a menu's shortcut key: GTK's _Open, and the E&xit of Qt and Windows."""

import html
from collections.abc import Iterable
from typing import NamedTuple

import regex

from t2t_keras.text.placeholders import find_placeholders
from t2t_keras.text.segments import Code, Segment, written

LEAST_SHARE = 0.02  # Of a file's messages. Fewer are names in code, and typing errors.
LONGEST_LABEL = 80

_MARKS = {
    "_": regex.compile(r"(?<!_)_(?=[^\W_])"),
    "&": regex.compile(r"(?<!&)&(?=[^\W_])(?!#?\w+;)(?!(?<=\b\p{Lu}{1,3}&)\p{Lu}{1,2}\b)"),  # R&D
}
# No name in code looks like these.
_UNMISTAKABLE = {
    "_": regex.compile(r"(?<!\w)_\p{Lu}\p{Ll}*\b|^\p{Lu}\p{Ll}*_\p{Ll}+\W*$"),
    "&": regex.compile(r"(?<!\w)&\p{Lu}|\b\p{Lu}\p{Ll}*&\p{Ll}"),
}
_MARKED_WORD = regex.compile(r"(?!\p{Ll}{4,}_(?:\p{Ll}{3}|id$))[^\W_]+_[^\W_]+")  # Not user_name.
_STARTS_WORD = regex.compile(r"(?<!\w)[_&]\pL")


class Accelerator(NamedTuple):
    mark: str
    key: str


def marks_in(messages: Iterable[str]) -> str:
    """Those that a file of these messages uses."""
    sure, likely, total = dict.fromkeys(_MARKS, 0), dict.fromkeys(_MARKS, 0), 0
    for message in messages:
        total += 1
        for mark in _MARKS:
            if _place_of(mark, message) is not None:
                sure[mark] += bool(_UNMISTAKABLE[mark].search(message))
                likely[mark] += bool(_STARTS_WORD.search(message))
    found = {mark: sure[mark] + likely[mark] * (likely[mark] > 2) for mark in _MARKS}
    return "".join(mark for mark, count in found.items() if count > LEAST_SHARE * total)


def without_accelerator(segment: Segment, marks: str) -> tuple[Segment, Accelerator | None]:
    texts = "\0".join(item if isinstance(item, str) else "" for item in segment)
    for mark in marks:
        if (at := _place_of(mark, texts)) is not None:
            number = texts.count("\0", 0, at)
            plain = (texts[:at] + texts[at + 1 :]).split("\0")[number]
            return [*segment[:number], plain, *segment[number + 1 :]], Accelerator(
                mark, texts[at + 1]
            )
    return segment, None


def _place_of(mark: str, message: str) -> int | None:
    """Of the one mark of a label. One in a placeholder, an address or a path is none."""
    if mark not in message or len(message) > LONGEST_LABEL:
        return None
    places, start = [], 0
    for item in find_placeholders(message):
        text = written([item])
        if isinstance(item, str) or _MARKED_WORD.fullmatch(text):
            places += [start + each.start() for each in _MARKS[mark].finditer(text)]
        start += len(text)
    if len(places) != 1 or message[places[0]] != mark:
        return None
    # A sentence, or a label in small letters, has its underscore from a name in code.
    is_prose = regex.search(r"(?<!\.)[.!?](?: |$)", message) or message[0].islower()
    is_name = mark == "_" and is_prose and not _UNMISTAKABLE[mark].search(message)
    return None if is_name else places[0]


def with_accelerator(segment: Segment, accelerator: Accelerator) -> Segment:
    """On the same key if the translation has it, best at a word's start. Else on its first."""
    mark, key = accelerator
    for pattern in (rf"(?i)\b{key}", f"(?i){key}", r"\b[a-zA-Z]", r"[a-zA-Z]"):
        for number, item in enumerate(segment):
            if isinstance(item, str) and (found := regex.search(pattern, item)):
                marked = item[: found.start()] + mark + item[found.start() :]
                if html.unescape(marked) == marked or ";" not in item:  # It may not be an entity.
                    return [*segment[:number], marked, *segment[number + 1 :]]
    # Chinese and Japanese menus name the key in brackets.
    *start, last = segment if isinstance(segment[-1], str) else [*segment, ""]
    assert not isinstance(last, Code)
    return [*start, regex.sub(r"(?=[.…:：\s]*$)", f"({mark}{key.upper()})", last, count=1)]
