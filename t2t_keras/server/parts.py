"""A text is translated in parts. The page asks for them one by one, and so gets the same text."""

import itertools
from collections.abc import Iterator
from typing import Any

import regex

from t2t_keras.config.direction import Direction
from t2t_keras.text.languages import Language
from t2t_keras.text.parsing import Parser
from t2t_keras.text.segments import Code, Role, written
from t2t_keras.text.sentences import Span, sentence_spans
from t2t_keras.translation.memory import Memory
from t2t_keras.translation.translator import Result, Translator

LONGEST_PARAGRAPH = 600  # Characters. Each sentence of a longer one is a part.
FILLER = "X"

_LINE = regex.compile(r"\S(?:[^\n]*\S)?")


def results_by_parts(
    translator: Translator, texts: list[str], n_best: int, in_document: bool = False, **options: Any
) -> list[list[Result]]:
    """For each text, best first. Markup is not cut, nor is a part that comes `in_document`."""
    if in_document or options.get("tags") or options.get("ignored_tags"):
        return list(translator.results(texts, n_best, in_document=in_document, **options))
    trained, memory = translator.trained, options.get("memory")
    cut_up = [cut(x, trained.info.direction, memory, trained.splits_sentences) for x in texts]
    single = [part for _, parts in cut_up if len(parts) == 1 for part in parts]
    several = [part for _, parts in cut_up if len(parts) > 1 for part in parts]
    alone = translator.results(single, n_best, **options)
    # As in a file, no part may make up a placeholder, since another part may have real ones.
    among_others = translator.results(several, n_best, in_document=True, **options)
    return [
        _joined(gaps, [next(among_others if len(parts) > 1 else alone) for _ in parts])
        for gaps, parts in cut_up
    ]


def cut(
    text: str, direction: Direction, memory: Memory | None, splits_sentences: bool = True
) -> tuple[list[str], list[str]]:
    """What to write before, between and after the parts' translations, and the parts."""
    spans = list(_spans(text, direction.source, memory, splits_sentences))
    ends = [0, *itertools.chain.from_iterable(spans), len(text)]
    pieces = [text[start:end] for start, end in itertools.pairwise(ends)]
    gaps, parts = pieces[::2], pieces[1::2]
    # Chinese and Japanese put no space between sentences, and other languages need one.
    if Language.of(direction.target).code not in ("zh", "ja"):
        gaps[1:-1] = [gap or " " for gap in gaps[1:-1]]
    return gaps, parts


def _spans(
    text: str, language: str, memory: Memory | None, splits_sentences: bool
) -> Iterator[Span]:
    def is_known(part: str) -> bool:
        return bool(memory and memory.find([part]))

    if not (whole := text.strip()):
        return
    if ("\n" not in whole and len(whole) <= LONGEST_PARAGRAPH) or is_known(whole):
        yield text.index(whole), text.index(whole) + len(whole)
        return
    for line in _LINE.finditer(_with_filler(text)):
        paragraph = text[line.start() : line.end()]
        # A wrapped line is known by its length, which a cut would change.
        is_long = len(paragraph) > LONGEST_PARAGRAPH and "\n" not in paragraph
        if is_long and splits_sentences and not is_known(paragraph):
            for start, end in sentence_spans(line[0], language, lambda _: True):
                yield line.start() + start, line.start() + end
        else:
            yield line.span()


def _with_filler(text: str) -> str:
    """The text with letters over all that must not be cut: codes, spans and wrapped lines' ends."""
    characters, end = list(text), 0
    opened: list[int] = []
    for code in (item for item in Parser()([text]) if isinstance(item, Code)):
        spelled = written([code])
        start = text.find(spelled, end)
        if start < 0:  # The parser has cleaned it, so its place is not known.
            if "\n" in spelled:
                return FILLER * len(text)
            continue
        end = start + len(spelled)
        if code.role is Role.OPEN:
            opened.append(start)
        elif code.role is Role.CLOSE and opened:
            start = opened.pop()
        if not (code.role is Role.BREAK and spelled.isspace()):
            characters[start:end] = FILLER * (end - start)
    return "".join(characters)


def _joined(gaps: list[str], by_part: list[list[Result]]) -> list[Result]:
    """A part with few alternatives repeats its last one."""
    joined = []
    for rank in range(max(map(len, by_part), default=1)):
        chosen = [own[min(rank, len(own) - 1)] for own in by_part]
        text = gaps[0] + "".join(x.text + gap for x, gap in zip(chosen, gaps[1:], strict=True))
        flags = tuple(dict.fromkeys(flag for each in chosen for flag in each.flags))
        least_sure = min(chosen, key=lambda x: x.judgement.confidence, default=Result("", 0.0))
        score = sum(each.score for each in chosen)
        joined.append(Result(text, score, flags, judgement=least_sure.judgement))
    return joined
