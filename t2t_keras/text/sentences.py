"""Which parts of a text go to the model. All between them is copied."""

from collections.abc import Callable, Iterator, Sequence

import regex
import sentencex

from t2t_keras.config.direction import Direction
from t2t_keras.text.languages import Language
from t2t_keras.text.masks import MASK
from t2t_keras.text.segments import SentencePair

Span = tuple[int, int]

LIST_MARKER = regex.compile(
    r"(?:(?:[-*+•◦▪‣·>]|#{1,6}|\[[ xX]\]|\(?(?:\d{1,3}|[a-z]|[ivx]{1,5})\)"
    r"|\d{1,2}(?:\.\d{1,2})*\.) +)*"
)
_LETTER = regex.compile(rf"(?!{MASK})\pL")
_AFTER_THE_END = regex.compile(rf"(?r)(?<=[.!?。！？])(?: +{MASK})+$")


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


def sentence_pairs(
    text: str, translation: str, direction: Direction, may_cut: bool
) -> Sequence[SentencePair]:
    """Sentence by sentence, if the two have as many."""
    sources, targets = (
        [whole[start:end] for start, end in _cut(whole, language) if start < end]
        for whole, language in zip((text, translation), direction, strict=True)
    )
    if may_cut and len(sources) == len(targets):
        return list(map(SentencePair, sources, targets))
    return [SentencePair(text, translation)]


def has_words(text: str) -> bool:
    return bool(_LETTER.search(text))


def _cut(text: str, language: str) -> Iterator[Span]:
    for found in sentencex.get_sentence_boundaries(Language.of(language).code or "en", text):
        start, end = found["start_index"], found["end_index"]
        sentence = text[start:end]
        yield end - len(sentence.lstrip()), start + len(sentence.rstrip())
