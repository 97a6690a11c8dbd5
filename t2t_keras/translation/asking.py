"""A sentence as the model has to get it, and the model's answers as candidates."""

from collections.abc import Sequence

from t2t_keras.engines.engine import Engine
from t2t_keras.engines.sampling import SamplingEngine
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.text import casing, checks
from t2t_keras.text.alignment import Attended, Part
from t2t_keras.text.casing import is_in_capitals
from t2t_keras.text.cleaning import WORD_START, clean
from t2t_keras.text.languages import Language
from t2t_keras.text.letters import in_standard_spelling
from t2t_keras.text.numbers import in_target_notation
from t2t_keras.text.punctuation import with_plain_signs, with_signs_of
from t2t_keras.text.sentences import has_words
from t2t_keras.text.splitting import Ids
from t2t_keras.translation.candidates import Candidate, Way
from t2t_keras.translation.letters import written_out
from t2t_keras.translation.search import Found, TextSearch
from t2t_keras.translation.tries import Try


class Asker:
    def __init__(self, trained: TrainedModel, engine: Engine, n_best: int) -> None:
        self.trained, self.engine, self.decoding = trained, engine, trained.info.decoding
        self.source, self.target = trained.vocabularies
        self.language = Language.of(trained.info.target_lang).code
        self.unknown_signs = trained.unknown_signs
        # A beam's other hypotheses cost little, and each further draw as much as the first.
        self.is_drawn = isinstance(engine, SamplingEngine)
        self.search = TextSearch(
            trained, engine, n_best if self.is_drawn else self.decoding.beam_size
        )

    def recased(self, text: str) -> str:
        return casing.recased(text, self.source.letter_pieces) if is_in_capitals(text) else text

    def pieces_of(self, source: str) -> Ids:
        return self.search.encode(self.as_sent(source))

    def as_sent(self, source: str) -> str:
        return with_plain_signs(self.recased(source), self.unknown_signs)

    def as_written(self, translation: str) -> str:
        """By the model, before it was put in capitals."""
        is_capitals = is_in_capitals(translation)
        return (
            casing.recased(translation, self.target.letter_pieces) if is_capitals else translation
        )

    def ask(self, tries: list[Try]) -> None:
        """Give each try's sentence its answers as candidates."""
        free, opened = [x for x in tries if not x.opening], [x for x in tries if x.opening]
        searched = self.search([self.as_sent(each.source) for each in free])
        sources = [self.as_sent(each.source) for each in opened]
        searched += self.search.after(sources, [each.opening for each in opened])
        for each, found in zip(free + opened, searched, strict=True):
            for hypothesis in found.by_part[0] if each.opening else found.hypotheses:
                if candidate := self._candidate(each, found, *hypothesis):
                    each.sentence.add(candidate)

    def _candidate(self, tried: Try, found: Found, ids: Ids, score: float) -> Candidate | None:
        source = tried.sentence.source
        opening = self.target.encode([tried.opening])[0] if tried.opening else []
        limit = sum(len(part) + self.decoding.extra_length + 1 for part in found.parts)
        flags = [checks.LIMIT] if 0 < limit <= len(ids) else []
        text, has_gap = written_out(
            self.trained, self.engine, found.ids, ids[len(opening) :], self.language
        )
        if opening:  # It cost nothing, so it must not count as length either.
            penalty = self.decoding.length_penalty
            score *= penalty(len(ids)) / penalty(len(ids) - len(opening))
        if tried.way is Way.REPAIR:  # As it was given, as the model may not spell all its letters.
            begins_word = self.target.pieces[ids[len(opening)]].startswith(WORD_START)
            text = f"{tried.opening} {text}" if begins_word else tried.opening + text
        if opening and not has_words(text):
            return None
        # A model that says only spaces has no translation: keep the text.
        text = tried.back(with_signs_of(tried.source, text)) if text else clean(source)
        text = in_standard_spelling(source, text, self.language)
        text = in_target_notation(source, text, self.trained.info.direction)
        return Candidate(
            text, score, (*flags, checks.UNSPELT) if has_gap else tuple(flags), tried.way
        )

    def align(self, pairs: Sequence[tuple[str, str]]) -> list[Part]:
        """For each sentence and its translation."""
        sources = [self.pieces_of(sentence) for sentence, _ in pairs]
        targets = self.target.encode(self.as_written(translation) for _, translation in pairs)
        longest = self.trained.room + self.decoding.extra_length
        rows = [
            row
            for row, (sentence, translation) in enumerate(pairs)
            if sentence != translation
            and 0 < len(sources[row]) <= self.trained.room
            and 0 < len(targets[row]) < longest
        ]
        framed = [(self.source.framed(sources[n]), self.target.framed(targets[n])) for n in rows]
        attended = {
            row: Attended(
                weights[: len(targets[row]), len(self.source.prefix_ids) : -1],
                [self.source.pieces[each] for each in sources[row]],
                [self.target.pieces[each] for each in targets[row]],
            )
            for row, weights in zip(rows, self.engine.align(framed) if rows else [], strict=True)
        }
        return [Part(*pair, attended.get(row)) for row, pair in enumerate(pairs)]
