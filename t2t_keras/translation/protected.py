"""Segments in, segments out, with every code intact: guarantee, then report."""

import bisect
import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence

from t2t_keras.base.errors import UserError
from t2t_keras.base.stopping import stop_if_unwanted
from t2t_keras.engines.engine import Engine
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.text import checks
from t2t_keras.text.accelerators import Accelerator, marks_in, with_accelerator, without_accelerator
from t2t_keras.text.alignment import Alignment, Part
from t2t_keras.text.attached import ungrouped
from t2t_keras.text.glossary import Glossary
from t2t_keras.text.masking import Masked
from t2t_keras.text.parsing import Parser
from t2t_keras.text.placing import place
from t2t_keras.text.segments import (
    Code,
    Judgement,
    Role,
    Segment,
    SentencePair,
    Translated,
    written,
)
from t2t_keras.text.sentences import sentence_spans
from t2t_keras.translation.calibration import calibrate
from t2t_keras.translation.memory import Memory, Name
from t2t_keras.translation.sentences import Answer, Asked, SentenceTranslator


@dataclasses.dataclass
class _Draft:
    segment: Segment
    masked: Masked
    spans: list[tuple[int, int]]  # Of the sentences in the masked text.
    branches: dict[Code, list["_Draft"]]  # Of each plural or select.
    candidates: list[list[Answer]] = dataclasses.field(default_factory=list)

    @property
    def has_codes(self) -> bool:
        return bool(self.masked.words or self.masked.marks)

    def with_branches(self) -> Iterator["_Draft"]:
        yield self
        for branch in itertools.chain.from_iterable(self.branches.values()):
            yield from branch.with_branches()


class ProtectedTranslator:
    def __init__(
        self,
        trained: TrainedModel,
        engine: Engine,
        n_best: int = 1,
        glossary: Glossary | None = None,
        tags: str = "",
        ignored_tags: Iterable[str] = (),
        in_document: bool = False,
        accelerator_marks: str | None = None,
        tries_again: bool = True,
    ) -> None:
        """Without `accelerator_marks`, each segment has to show by itself that it has one."""
        self.in_document, self.accelerator_marks = in_document, accelerator_marks
        if tags not in ("", "xml", "html"):
            raise UserError(f"--tags={tags} is not allowed: give xml or html.")
        self.trained = trained
        self.parse = Parser(trained.unreadable, tags, ignored_tags, trained.info.direction)
        self.sentences = SentenceTranslator(trained, engine, n_best, glossary, None, tries_again)

    def use_memory(self, memory: Memory | None, calibrates: bool = False) -> None:
        """With `calibrates`, the confidence is fitted to it, unless it was to the one before."""
        if memory and self.sentences.memory:
            memory.calibration = memory.calibration or self.sentences.memory.calibration
        self.sentences.memory = memory
        if calibrates:
            calibrate(memory, self.trained, self.sentences.model.engine)

    def __call__(
        self, segments: Sequence[Segment], names: Sequence[Name] = ()
    ) -> list[list[Translated]]:
        """For each segment its translations, best first. Codes found in its text stay codes."""
        names, memory = names or [Name()] * len(segments), self.sentences.memory
        found = [
            memory.find(*each) if memory else None for each in zip(segments, names, strict=True)
        ]
        new = [row for row, match in enumerate(found) if not match]
        translated = iter(self._translate([segments[n] for n in new], [names[n] for n in new]))
        known = Judgement(origin="memory")
        return [[Translated(x, judgement=known)] if x else next(translated) for x in found]

    def _translate(
        self, segments: Sequence[Segment], names: Sequence[Name]
    ) -> list[list[Translated]]:
        labels = list(map(self._without_accelerator, segments))
        drafts = [self._draft(self.parse(segment)) for segment, _ in labels]
        every = [each for draft in drafts for each in draft.with_branches()]
        sentences = [
            Asked(each.masked.text[start:end], self.in_document or draft.has_codes, counts, name)
            for draft, name in zip(drafts, names, strict=True)
            for each in draft.with_branches()
            for counts in [each.masked.counts]
            for start, end in each.spans
        ]
        candidates = iter(self.sentences(sentences))
        for draft in every:
            draft.candidates = [next(candidates) for _ in draft.spans]
        results = []
        for segment, (_, accelerator), draft in zip(segments, labels, drafts, strict=True):
            counts = [len(own) for each in draft.with_branches() for own in each.candidates]
            ranked = [self._finish(draft, rank) for rank in range(min(counts, default=1))]
            for rank, each in enumerate(ranked):
                # What the model leaves as it is comes back as it was typed, and not cleaned.
                if each.segment is draft.segment:
                    ranked[rank] = each._replace(segment=segment)
                elif accelerator:
                    ranked[rank] = each._replace(
                        segment=with_accelerator(each.segment, accelerator)
                    )
            results.append(ranked)
        return results

    def _without_accelerator(self, segment: Segment) -> tuple[Segment, Accelerator | None]:
        marks = self.accelerator_marks
        return without_accelerator(
            segment, marks_in([written(segment)]) if marks is None else marks
        )

    def _draft(self, segment: Segment) -> _Draft:
        stop_if_unwanted()
        masked = Masked(segment, is_xml=self.parse.tags == "xml")
        spans = list(sentence_spans(masked.text, self.trained.info.source_lang, self._must_cut))
        branches = {
            code: [self._draft(part) for part in code.parts if not isinstance(part, str)]
            for code in segment
            if isinstance(code, Code) and code.parts
        }
        return _Draft(segment, masked, spans, branches)

    def _must_cut(self, line: str) -> bool:
        trained, memory = self.trained, self.sentences.memory
        if memory and memory.has_uncut(line):
            return False
        return trained.splits_sentences or len(self.sentences.model.pieces_of(line)) > trained.room

    def _finish(self, draft: _Draft, rank: int) -> Translated:
        masked, chosen = draft.masked, [own[rank] for own in draft.candidates]
        cuts = [0, *itertools.chain.from_iterable(draft.spans), len(masked.text)]
        sources = [masked.text[start:end] for start, end in itertools.pairwise(cuts)]
        targets = list(sources)
        targets[1::2] = [each.text for each in chosen]
        _space_sentences(sources, targets)
        branches = {
            code: [self._finish(each, rank) for each in own] for code, own in draft.branches.items()
        }
        results: list[Answer | Translated] = [
            *chosen,
            *itertools.chain.from_iterable(branches.values()),
        ]
        flags = [flag for each in results for flag in each.flags]
        segment = draft.segment
        if targets != sources:
            marks = place(masked.marks, self._align(masked, cuts, targets)) if masked.marks else []
            segment, was_reordered = masked.unmasked("".join(targets), marks)
            flags += [checks.PLACEHOLDER] * was_reordered
        if branches:
            segment = [x for item in segment for x in _with_branches(item, branches)]
        words = [written(ungrouped(word.codes)) for word in masked.words]
        sentences = [
            SentencePair(
                self.sentences.model.as_sent(source), self.sentences.model.as_written(target), words
            )
            for source, target in zip(sources[1::2], targets[1::2], strict=True)
        ]
        sentences += [pair for own in branches.values() for each in own for pair in each.sentences]
        score = sum(each.score for each in results)
        judgement = _of_whole([each.judgement for each in results])
        return Translated(segment, score, tuple(dict.fromkeys(flags)), tuple(sentences), judgement)

    def _align(self, masked: Masked, cuts: list[int], targets: list[str]) -> Alignment:
        """The model is asked only about the sentences that have a code inside."""
        places = [mark.at for mark in masked.marks]
        parts: list[Part] = []
        for (start, end), target in zip(itertools.pairwise(cuts), targets, strict=True):
            has_mark = bisect.bisect_right(places, start) < bisect.bisect_left(places, end)
            pair = masked.text[start:end], target
            parts += (
                self.sentences.model.align([pair]) if has_mark and len(parts) % 2 else [Part(*pair)]
            )
        return Alignment(parts)


def _of_whole(judgements: list[Judgement]) -> Judgement:
    """A text is as sure as its least sure sentence."""
    least_sure = min(judgements, key=lambda each: each.confidence, default=Judgement())
    origins = {each.origin for each in judgements} - {"source"}
    return least_sure._replace(origin="guided") if len(origins) > 1 else least_sure


def _space_sentences(sources: list[str], targets: list[str]) -> None:
    """Chinese and Japanese put no space between sentences, and their translations need one."""
    for gap in range(2, len(sources) - 1, 2):
        if (
            not sources[gap]
            and targets[gap - 1] != sources[gap - 1]
            and targets[gap - 1][-1] < "\u3000"
        ):
            targets[gap] = " "


def _with_branches(item: str | Code, branches: Mapping[Code, list[Translated]]) -> Segment:
    """Flat, so that a document finds its own codes in a branch as anywhere else."""
    if isinstance(item, str) or item not in branches:
        return [item]
    translated = iter(branches[item])
    if item.node is not None:  # The document knows this syntax, and escapes each branch by it.
        parts = [part if isinstance(part, str) else next(translated).segment for part in item.parts]
        return [dataclasses.replace(item, parts=parts)]
    segment: Segment = []
    for part in item.parts:
        is_syntax = isinstance(part, str)
        segment += (
            [Code(Role.WORD, str(part))] if is_syntax else _in_branch(next(translated).segment)
        )
    return segment


def _in_branch(segment: Segment) -> Segment:
    """An apostrophe before the closing brace would quote it."""
    if (
        segment
        and isinstance(last := segment[-1], str)
        and last.endswith("'")
        and last[-2:] != "''"
    ):
        return [*segment[:-1], last[:-1] + "’"]
    return segment
