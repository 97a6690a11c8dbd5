"""The text that a SavedModel gives, from any engine: with masks, and with no checks."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from t2t_keras.engines.engine import Engine
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.text import export_rules
from t2t_keras.text.cleaning import clean, rewrite
from t2t_keras.text.export_masks import MaskedSentence, masked_sentences
from t2t_keras.text.languages import Language
from t2t_keras.text.letters import in_standard_spelling
from t2t_keras.text.sentences import has_words
from t2t_keras.text.splitting import Ids
from t2t_keras.translation.letters import written_out
from t2t_keras.translation.search import Found, TextSearch, Translation


class Answer(NamedTuple):
    translations: list[Translation]  # Best first, without repeats.
    passes: list[tuple[Ids, Ids]]  # The framed source and the output of each sentence of the best.
    truncated: bool


class _Written(NamedTuple):
    text: str
    score: float
    ids: Ids


class AsExported:
    def __init__(self, trained: TrainedModel, engine: Engine, most_pieces: int) -> None:
        """A text ends with the last sentence that is within `most_pieces`."""
        self.trained, self.engine, self.most_pieces = trained, engine, most_pieces
        self.source, self.target = trained.vocabularies
        self.language = Language.of(trained.info.target_lang).code
        self.before_asking = export_rules.before_asking(trained.unknown_signs)

    def __call__(self, texts: Sequence[str], n_best: int, is_short: bool = False) -> list[Answer]:
        """With `is_short`, a text ends at the model's own limit, and no sentence is in parts."""
        trained = self.trained
        every = list(map(self._sentences, texts))
        # The beam's other hypotheses may have a mask that its best has lost.
        has_masks = any(each.words and self._asked(each) for own in every for each in own)
        width = trained.info.decoding.beam_size if has_masks else n_best
        search = TextSearch(trained, self.engine, width, trained.splits_pieces)
        limit = trained.info.max_length if is_short else self.most_pieces
        kept = [self._within(own, search, limit) for own in every]
        asked = [self._asked(each) for own in kept for each in own]
        searched = iter(search(asked, self.most_pieces, 1 if is_short else None))
        return [
            self._answer(own, [next(searched) for _ in own], n_best, len(own) < len(whole))
            for own, whole in zip(kept, every, strict=True)
        ]

    def _sentences(self, text: str) -> list[MaskedSentence]:
        if self.trained.protects:
            return masked_sentences(text, self.trained.unreadable, self.trained.splits_sentences)
        return [MaskedSentence(clean(text), {}, "")]

    def _asked(self, sentence: MaskedSentence) -> str:
        """Nothing, for a sentence that is copied."""
        if not self.trained.protects:
            return sentence.text
        return rewrite(sentence.text, self.before_asking) if has_words(sentence.text) else ""

    def _within(
        self, sentences: list[MaskedSentence], search: TextSearch, most_pieces: int
    ) -> list[MaskedSentence]:
        """The first that the model gets is always among them."""
        sources = [search.encode(self._asked(each)) for each in sentences]
        costs = [len(self.source.framed(ids)) if ids else 0 for ids in sources]
        limit = max(most_pieces, next(filter(None, costs), 0))
        return sentences[: sum(spent <= limit for spent in itertools.accumulate(costs))]

    def _answer(
        self, sentences: list[MaskedSentence], searched: list[Found], n_best: int, is_cut: bool
    ) -> Answer:
        ranked = [self._ranked(*each, n_best) for each in zip(sentences, searched, strict=True)]
        scores: dict[str, float] = {}
        for rank in range(min(map(len, ranked), default=1)):
            chosen = [own[rank] for own in ranked]
            scores.setdefault("".join(x.text for x in chosen), sum(x.score for x in chosen))
        passes = [
            (self.source.framed(found.parts[0]), own[0].ids)
            for found, own in zip(searched, ranked, strict=True)
            if found.parts
        ]
        is_cut |= any(sum(map(len, found.parts)) < len(found.ids) for found in searched)
        return Answer([Translation(*each) for each in scores.items()], passes, is_cut)

    def _ranked(self, sentence: MaskedSentence, found: Found, n_best: int) -> list[_Written]:
        """Those that have every mask come first."""
        hypotheses = found.hypotheses if found.parts else found.hypotheses * n_best
        hypotheses.sort(key=lambda each: not sentence.is_intact(self.target.decode(each.ids)))
        return [
            _Written(self._written(sentence, found.ids, ids), score, ids)
            for ids, score in hypotheses[:n_best]
        ]

    def _written(self, sentence: MaskedSentence, source: Ids, output: Ids) -> str:
        if self.trained.protects:
            text, _ = written_out(self.trained, self.engine, source, output, self.language)
            text = in_standard_spelling(sentence.text, text, self.language)
        else:
            text = self.target.decode(output)
        # A model that says only spaces has no translation: keep the text.
        return sentence.space_before + sentence.put_back(text or sentence.text)
