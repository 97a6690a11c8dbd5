"""From masked sentences to translations that have every mask and term."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import NamedTuple

from t2t_keras.storage.trained import TrainedModel
from t2t_keras.text import checks, mending
from t2t_keras.text.alignment import Attended, Part
from t2t_keras.text.casing import is_in_capitals, recased
from t2t_keras.text.cleaning import clean
from t2t_keras.text.glossary import Glossary, Term, uses
from t2t_keras.text.sentences import MASK
from t2t_keras.text.splitting import Splitter, join
from t2t_keras.translation.engine import Engine
from t2t_keras.translation.repeats import RememberingSearch


class Candidate(NamedTuple):
    text: str
    score: float
    flags: tuple[str, ...] = ()


@dataclasses.dataclass
class _Job:
    source: str  # As the model gets it.
    terms: list[Term]
    is_in_capitals: bool
    has_codes: bool
    candidates: list[Candidate] = dataclasses.field(default_factory=list)

    def faults(self, candidate: Candidate) -> tuple[int, int]:
        missing = sum(not uses(candidate.text, term.target) for term in self.terms)
        return mending.wrong_masks(self.source, candidate.text), missing


class SentenceTranslator:
    """It first chooses among the model's own hypotheses, and mends one only if none will do."""

    def __init__(
        self, trained: TrainedModel, engine: Engine, n_best: int, glossary: Glossary | None
    ) -> None:
        self.engine, self.n_best, self.glossary = engine, n_best, glossary
        self.source, self.target = trained.vocabularies
        self.decoding = trained.info.decoding
        self.split = Splitter(self.source.pieces, trained.room)
        self.n_most = max(n_best, self.decoding.beam_size)  # Draws may outnumber the beam.
        self._searches = {n: RememberingSearch(engine, n) for n in (n_best, self.n_most)}

    def __call__(self, sentences: Sequence[tuple[str, bool]]) -> list[list[Candidate]]:
        """Each comes with whether its text has codes, beside which no syntax may be made up."""
        jobs = [self._job(*sentence) for sentence in sentences]
        for is_demanding, n in ((False, self.n_best), (True, self.n_most)):
            some = [j for j in jobs if bool(j.terms or MASK.search(j.source)) == is_demanding]
            self._search(some, [job.source for job in some], n)
        lacking = [job for job in jobs if job.terms and min(map(job.faults, job.candidates))[1]]
        hinted = [mending.with_terms_in_source(job.source, job.terms) for job in lacking]
        self._search(lacking, hinted, self.n_most)
        return [
            [
                self._mended(job, each)
                for each in sorted(job.candidates, key=job.faults)[: self.n_best]
            ]
            for job in jobs
        ]

    def _job(self, sentence: str, has_codes: bool) -> _Job:
        source = self._as_sent(sentence)
        terms = self.glossary.find(source) if self.glossary else []
        terms = [t for t in terms if not MASK.search(f"{source[t.start : t.end]} {t.target}")]
        return _Job(source, terms, source != sentence, has_codes)

    def _as_sent(self, sentence: str) -> str:
        return recased(sentence, self.source.encode) if is_in_capitals(sentence) else sentence

    def _search(self, jobs: list[_Job], sources: list[str], n: int) -> None:
        parts = [self.split(ids) for ids in self.source.encode(sources)] if jobs else []
        searched = iter(self._searches[n]([part for own in parts for part in own]))
        for job, own in zip(jobs, parts, strict=True):
            limit = sum(len(part) + self.decoding.extra_length + 1 for part in own)
            for ids, score in join([next(searched) for _ in own]):
                # A model that says only spaces has no translation: keep the text.
                text = self.target.decode(ids) or clean(job.source)
                flags = (checks.LIMIT,) * bool(own and len(ids) >= limit)
                flags += (checks.UNSPELT,) * (self.target.unknown_id in ids)
                job.candidates.append(Candidate(text, score, flags))

    def _mended(self, job: _Job, candidate: Candidate) -> Candidate:
        text, flags = candidate.text, list(candidate.flags)
        align = functools.partial(self.align, job.source)
        if job.has_codes:
            text = mending.without_syntax(job.source, text)
        if job.faults(Candidate(text, 0))[1]:
            text = mending.with_terms(text, job.terms, align)
            flags.append(checks.TERM)
        shown = text.upper() if job.is_in_capitals else text
        if mending.wrong_masks(job.source, shown):
            shown = mending.with_masks(job.source, shown, align)
            flags.append(checks.PLACEHOLDER)
        flags += checks.doubts(job.source, text)
        return Candidate(shown or job.source, candidate.score, tuple(flags))

    def align(self, sentence: str, translation: str) -> Part:
        texts = self._as_sent(sentence), translation
        if is_in_capitals(translation):
            texts = texts[0], recased(translation, self.target.encode)
        (source,), (target,) = self.source.encode(texts[:1]), self.target.encode(texts[1:])
        longest = self.split.limit + self.decoding.extra_length
        if sentence == translation or not (
            0 < len(source) <= self.split.limit and 0 < len(target) < longest
        ):
            return Part(sentence, translation)
        weights = self.engine.align(self.source.framed(source), self.target.framed(target))
        weights = weights[: len(target), len(self.source.prefix_ids) : -1]
        pieces = [self.source.pieces[n] for n in source], [self.target.pieces[n] for n in target]
        return Part(sentence, translation, Attended(weights, *pieces))
