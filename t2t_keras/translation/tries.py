"""Ways to put a sentence to the model: the first, and others for the faults that each can cure."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import regex

from t2t_keras.text import checks, clauses, mending
from t2t_keras.text.casing import (
    LONGEST_HEADLINE,
    in_small_letters,
    with_capitals_of,
    with_first_capital_of,
)
from t2t_keras.text.copies import copied_phrases
from t2t_keras.text.masks import Mask
from t2t_keras.text.numbers import lost_numbers
from t2t_keras.text.punctuation import loses_brackets, lost_signs
from t2t_keras.translation.candidates import Sentence, Way

_ENGLISH_PLURAL_AFTER_ONE = regex.compile(r"(?<=(?<![\w.,])1 \pL{2,}[^\Wsuie]|1 \pL+[glmnpt]e)s\b")
NOT_CURED_BY_CUTTING = {checks.PLACEHOLDER, checks.TERM, checks.SIGNS, checks.PARTLY_UNCHANGED}
# For a count outside a plural. No model spells these out, and most languages give them the plural.
ANY_COUNTS = (25, 36, 47, 58, 69, 75, 86, 97)
SHORTEST_CLAUSE = 4  # Words. A cut costs context, which fewer copied words are not worth.


class Try(NamedTuple):
    sentence: Sentence
    source: str  # What the model is asked.
    back: Callable[[str], str] = str  # From its answer to a translation of the sentence.
    way: Way = Way.AGAIN
    opening: str = ""  # What its answer has to begin with.


def first_try(sentence: Sentence) -> Try:
    """With a number in place of each count, so that the words around it take its form.

    A model takes a mask for a name, and joins it to the next noun.
    """
    source, numbers = sentence.source, _example_numbers(sentence)
    asked = Mask.replace(source, lambda mask: numbers.get(mask, str(mask)))
    # The form for 1 has the plural's text, where the singular's lacks the count.
    if "1" in numbers.values():
        asked = _ENGLISH_PLURAL_AFTER_ONE.sub("", asked, count=1)

    def back(text: str) -> str:
        for mask, number in numbers.items():
            text = _as_written(number).sub(str(mask), text, count=1)
        return text

    return Try(sentence, asked, back, Way.PLAIN)


def _example_numbers(sentence: Sentence) -> dict[Mask, str]:
    """Each is the only one of its value in the sentence, so that it can be found again."""
    source, counts = sentence.source, sentence.counts
    numbers: dict[Mask, str] = {}
    for mask in filter(counts.__contains__, Mask.all_in(source)):
        choices = (f"{x:,}" for x in (ANY_COUNTS if counts[mask] is None else [counts[mask]]))
        taken = " ".join([source, *numbers.values()])
        if number := next((x for x in choices if not _as_written(x).search(taken)), None):
            numbers[mask] = number
    return numbers


def _as_written(number: str) -> regex.Pattern[str]:
    return regex.compile(rf"(?<![\w.,]){number.replace(',', '[ .,]?')}(?![.,]?\d)")


def guided_tries(sentence: Sentence) -> Iterator[Try]:
    """A model that has just translated a near pair tends to use its words again."""
    if not sentence.guide:
        return
    plain = first_try(sentence)

    def back(text: str) -> str:
        text = with_first_capital_of(sentence.source, text)
        return plain.back(text if sentence.source.endswith(".") else text.rstrip("."))

    examples = sentence.guide.examples()
    for count in range(1, len(examples) + 1):
        shown = examples[:count][::-1]  # The nearest stands next to the sentence.
        asked = " ".join([*(_as_sentence(each.source) for each in shown), plain.source])
        opening = " ".join(_as_sentence(each.target) for each in shown)
        yield Try(sentence, asked, back, Way.PRIMED if count == 1 else Way.PRIMED_TWICE, opening)
    if start := sentence.guide.shared_start():
        yield plain._replace(way=Way.REPAIR, opening=with_first_capital_of(sentence.source, start))


def tries_with_terms(sentence: Sentence) -> Iterator[Try]:
    """A model copies a word of the target language, and builds the sentence around it."""
    if sentence.guide:
        asked = sentence.guide.with_terms_missing_in(sentence.candidates[0].text)
        if asked != sentence.source:
            yield Try(sentence, asked, way=Way.TERMS)


def _as_sentence(text: str) -> str:
    return text if text.endswith(("?", "!")) else text.rstrip(" .:…") + "."


def second_tries(sentence: Sentence) -> Iterator[Try]:
    source, best = sentence.source, sentence.best()
    if first_try(sentence).source != source:
        yield Try(sentence, source)
    if checks.TERM in best.flags:
        yield Try(sentence, mending.with_terms_in_source(source, sentence.terms))
    if checks.NUMBERS in best.flags or checks.SIGNS in best.flags:
        yield from _with_masks(sentence, best.text)
    is_label = checks.PARTLY_UNCHANGED in best.flags and len(source.split()) <= LONGEST_HEADLINE
    if is_label or {checks.UNCHANGED, checks.LOOP, checks.LIMIT, checks.LONG} & set(best.flags):
        yield from _as_plain_sentence(sentence)


def _with_masks(sentence: Sentence, failed: str) -> Iterator[Try]:
    """For the numbers and signs that were lost. One inside a word, as in 1st, has to stay."""
    source = masked = sentence.source
    spans = [number[:2] for number in lost_numbers(source, failed)] + lost_signs(source, failed)
    last = max(Mask.all_in(source), default=Mask(0))
    hidden: dict[Mask, str] = {}
    for number, (start, end) in reversed(list(enumerate(sorted(spans), last.number + 1))):
        text, neighbours = source[start:end], (source[start - 1 : start], source[end : end + 1])
        if text[-1].isdecimal() and any(each.isascii() and each.isalpha() for each in neighbours):
            continue
        hidden[Mask(number)] = text
        before, after = (" " * each.isalnum() for each in neighbours)
        masked = f"{masked[:start]}{before}{Mask(number)}{after}{masked[end:]}"
    if hidden:
        yield Try(
            sentence, masked, lambda text: Mask.replace(text, lambda x: hidden.get(x, str(x)))
        )


def _as_plain_sentence(sentence: Sentence) -> Iterator[Try]:
    """A model has seen few labels and headlines, and tends to copy them."""
    source = sentence.source
    words = source.rstrip(" .:…")
    ending = source[len(words) :]

    def back(text: str) -> str:
        return with_capitals_of(source, text.rstrip(" .:…") + ending)

    variants = [in_small_letters(words), f"{words[:1].upper()}{in_small_letters(words)[1:]}."]
    yield from (Try(sentence, each, back) for each in variants if each != source)
    # After a mask, the first word cannot be taken for the start of a name.
    mask = Mask(max(Mask.all_in(source), default=Mask(0)).number + 1)
    asked = f"{mask} {variants[0]}"
    yield Try(sentence, asked, lambda text: back(text.removeprefix(f"{mask} ")))


def cut(sentence: Sentence) -> list[str]:
    """Texts to translate apart, with what is copied between them. One text if that is no help."""
    best = sentence.best()
    if loses_brackets(sentence.source, best.text):
        return clauses.around_brackets(sentence.source)
    phrases = copied_phrases(sentence.source, best.text)
    copies_clause = any(len(phrase.split()) >= SHORTEST_CLAUSE for phrase in phrases)
    if copies_clause or set(best.flags) - NOT_CURED_BY_CUTTING:
        return clauses.halves(sentence.source)
    return [sentence.source]
