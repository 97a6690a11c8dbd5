"""Which parts of a text go to the model. All between them is copied."""

from collections.abc import Callable, Iterator

import regex

Span = tuple[int, int]

MASK = regex.compile(r"X(\d+)(?!\d)")
LIST_MARKER = regex.compile(
    r"(?:(?:[-*+•◦▪‣·>]|#{1,6}|\[[ xX]\]|\(?(?:\d{1,3}|[a-z]|[ivx]{1,5})\)"
    r"|\d{1,2}(?:\.\d{1,2})*\.) +)*"
)
_LETTER = regex.compile(r"(?!X\d)\pL")
_AFTER_THE_END = regex.compile(r"(?r)(?<=[.!?。！？])(?: +X\d+)+$")


def sentence_spans(text: str, language: str, must_cut: Callable[[str], bool]) -> Iterator[Span]:
    """Lines without their list markers, cut into sentences where `must_cut` says so."""
    for line in regex.finditer(r"\S(?:[^\n]*\S)?", text):
        start, end = line.span()
        if marker := LIST_MARKER.match(text, start, end):
            start = marker.end()
        if trailing := _AFTER_THE_END.search(text, start, end):
            end = trailing.start()
        whole = text[start:end]
        for first, last in _cut(whole, language) if must_cut(whole) else [(0, len(whole))]:
            if has_words(whole[first:last]):
                yield start + first, start + last


def has_words(text: str) -> bool:
    return bool(_LETTER.search(text))


def _cut(text: str, language: str) -> Iterator[Span]:
    import sentencex

    for found in sentencex.get_sentence_boundaries(language_code(language) or "en", text):
        start, end = found["start_index"], found["end_index"]
        sentence = text[start:end]
        yield end - len(sentence.lstrip()), start + len(sentence.rstrip())


def language_code(language: str) -> str:
    if len(language) <= 2:
        return language.lower()
    from t2t_keras.text.languages import language_of  # Late, as its tables load slowly.

    return named.code if (named := language_of(language)) else ""
