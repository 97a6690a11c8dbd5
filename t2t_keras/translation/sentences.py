"""From masked sentences to their translations: check, repair, and only then flag."""

from collections.abc import Sequence
from typing import NamedTuple

from t2t_keras.engines.engine import Engine
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.text import checks, clauses, mending
from t2t_keras.text.alignment import Part
from t2t_keras.text.casing import as_later_clause, is_in_capitals
from t2t_keras.text.copies import copied_phrases, plain_words
from t2t_keras.text.glossary import Glossary
from t2t_keras.text.masks import Counts, Mask
from t2t_keras.text.punctuation import with_ending_of
from t2t_keras.text.segments import Judgement
from t2t_keras.text.sentences import has_words
from t2t_keras.translation.asking import Asker
from t2t_keras.translation.candidates import Candidate, Sentence, Way
from t2t_keras.translation.confidence import Evidence, evidence_for, judged
from t2t_keras.translation.guide import Guide, with_ending_for
from t2t_keras.translation.memory import Memory, Name
from t2t_keras.translation.ranking import in_order
from t2t_keras.translation.tries import cut, first_try, guided_tries, second_tries, tries_with_terms

LONG_SENTENCE = 100  # In pieces. Models have seen few such sentences, and leave clauses out.
MOST_CUTS = 3  # Of a part of a part, so that a model that fails at everything ends soon.


class Asked(NamedTuple):
    text: str
    has_codes: bool = False  # Then its translation may make up no syntax.
    counts: Counts = {}
    name: Name = Name()


class Answer(NamedTuple):
    text: str
    score: float
    flags: tuple[str, ...]
    judgement: Judgement
    evidence: Evidence


class SentenceTranslator:
    def __init__(
        self,
        trained: TrainedModel,
        engine: Engine,
        n_best: int,
        glossary: Glossary | None,
        memory: Memory | None = None,
        tries_again: bool = True,
    ) -> None:
        self.trained, self.n_best, self.tries_again = trained, n_best, tries_again
        self.glossary, self.memory = glossary, memory
        self.source, self.target = trained.vocabularies
        self.model = Asker(trained, engine, n_best)

    def __call__(self, texts: Sequence[Asked]) -> list[list[Answer]]:
        sentences = [self._sentence(self.model.recased(each.text), each) for each in texts]
        for sentence, asked in zip(sentences, texts, strict=True):
            if self.memory and not self.model.is_drawn:
                sentence.guide = Guide(self.memory, sentence.source, asked.name)
                self._take_from_memory(sentence, sentence.guide)
        new = [sentence for sentence in sentences if not sentence.candidates]
        self._translate_in_parts([(x, self._clauses_if_long(x.source)) for x in new], cuts=0)
        return [
            [self._answer(sentence, each, is_in_capitals(text)) for each in self._chosen(sentence)]
            for (text, *_), sentence in zip(texts, sentences, strict=True)
        ]

    def _take_from_memory(self, sentence: Sentence, guide: Guide) -> None:
        """A plural's form is not taken, as the pair may be of another."""
        is_plural_form = any(count is not None for count in sentence.counts.values())
        if is_plural_form or not (match := guide.same_sentence()):
            return
        text = with_ending_for(sentence.source, match)
        # Never the other way, as a German noun keeps its capital.
        if sentence.source[0].isupper() and match.source[0].islower():
            text = text[0].upper() + text[1:]
        if not sentence.missing_terms(text):
            sentence.add(Candidate(text, 0.0, way=Way.MEMORY))

    def _chosen(self, sentence: Sentence) -> list[Candidate]:
        return [sentence.best()] if self.n_best == 1 else sentence.ranked()[: self.n_best]

    def _answer(self, sentence: Sentence, chosen: Candidate, capitals: bool) -> Answer:
        finished = self._finished(sentence, chosen, capitals)
        evidence = evidence_for(sentence, finished._replace(way=chosen.way))
        return Answer(*finished[:3], judged(sentence, evidence), evidence)

    def _sentence(self, source: str, whole: Asked | Sentence) -> Sentence:
        terms = self.glossary.find(source) if self.glossary else []
        terms = [t for t in terms if not Mask.find(f"{source[t.start : t.end]} {t.target}")]
        return Sentence(source, terms, whole.has_codes, whole.counts)

    def _translate(self, sentences: list[Sentence], cuts: int) -> None:
        """Give each sentence candidates, until one passes the checks or nothing is left to try."""
        guided = [each for own in sentences for each in guided_tries(own)]
        guided = [
            each for each in guided if len(self.model.pieces_of(each.source)) <= self.trained.room
        ]
        self.model.ask([*map(first_try, sentences), *guided])
        near = [each for each in sentences if each.guide and each.guide.is_near]
        for sentence in sentences:
            sentence.first_found = list(sentence.candidates)
        self._rank(near)
        with_terms = [each for own in near for each in tries_with_terms(own)]
        self.model.ask(with_terms)
        for sentence, *_ in with_terms:
            sentence.first_found += [x for x in sentence.candidates if x.way is Way.TERMS]
        self._rank([each.sentence for each in with_terms])
        if not self.tries_again:
            return
        failing = [sentence for sentence in self._looked_over(sentences) if sentence.best().flags]
        self.model.ask([each for own in failing for each in second_tries(own)])
        for sentence in failing:  # A model makes up a sentence for an abbreviation such as MB.
            if checks.LONG in sentence.best().flags:
                sentence.add(Candidate(sentence.source, 0.0))
        cut_up = [(each, cut(each)) for each in self._looked_over(failing) if cuts < MOST_CUTS]
        self._translate_in_parts([each for each in cut_up if len(each[1]) > 1], cuts + 1)

    def _rank(self, sentences: list[Sentence]) -> None:
        for sentence in sentences:
            assert sentence.guide
            sentence.candidates = in_order(sentence.guide, sentence.first_found)

    def _translate_in_parts(self, cut_up: list[tuple[Sentence, list[str]]], cuts: int) -> None:
        """Each sentence comes with its clauses and what stands between them."""
        inner = [
            [self._sentence(x, whole) for x in parts[::2]] if parts[1:] else [whole]
            for whole, parts in cut_up
        ]
        if to_do := [part for own in inner for part in own if has_words(part.source)]:
            self._translate(to_do, cuts)
        for (whole, parts), own in zip(cut_up, inner, strict=True):
            if parts[1:]:
                texts, scores, flags, _ = zip(*map(self._best_of_clause, own), strict=True)
                text = clauses.joined_clauses(parts, list(texts))
                whole.add(Candidate(text, sum(scores), sum(flags, ())))

    def _best_of_clause(self, clause: Sentence) -> Candidate:
        if not clause.candidates:
            return Candidate(clause.source, 0.0)
        text, score, flags, _ = self._finished(clause, clause.best())
        if clause.source[0].islower():
            text = as_later_clause(text, self.target.letter_pieces)
        return Candidate(text, score, tuple(flag for flag in flags if flag not in checks.COPIES))

    def _clauses_if_long(self, source: str) -> list[str]:
        is_long = len(self.model.pieces_of(source)) > min(LONG_SENTENCE, self.trained.room)
        parts = clauses.halves(source) if is_long and self.trained.splits_sentences else [source]
        if len(parts) == 1:
            return parts
        return [*self._clauses_if_long(parts[0]), parts[1], *self._clauses_if_long(parts[2])]

    def _looked_over(self, sentences: list[Sentence]) -> list[Sentence]:
        """The same, once attention has shown whether their best candidates leave a part out."""
        doubtful = sentences
        while doubtful := [each for each in doubtful if self._needs_a_look(each)]:
            pairs = [(each.source, each.best().text) for each in doubtful]
            for sentence, part in zip(doubtful, self.model.align(pairs), strict=True):
                sentence.is_covered_by[part.target] = not clauses.is_uncovered(part)
        return sentences

    def _needs_a_look(self, sentence: Sentence) -> bool:
        text, looked_at = sentence.best().text, sentence.is_covered_by
        # The other hypotheses of a beam mostly share the fault of its first.
        is_doubtful = not all(looked_at.values()) or checks.may_leave_part_out(
            sentence.source, text
        )
        return is_doubtful and text not in looked_at

    def _finished(self, sentence: Sentence, chosen: Candidate, capitals: bool = False) -> Candidate:
        """With all that can be put in afterwards."""
        source, text = sentence.source, with_ending_of(sentence.source, chosen.text)

        def align(translation: str) -> Part:
            return self.model.align([(source, translation)])[0]

        if sentence.missing_terms(text):
            text = mending.with_terms(text, sentence.terms, align)
        text = text.upper() if capitals else text
        if mending.wrong_masks(source, text):
            text = mending.with_masks(source, text, align)
        flags = tuple(flag for flag in chosen.flags if not self._may_stay(flag, source, text))
        return Candidate(text or source, chosen.score, flags)

    def _may_stay(self, flag: str, source: str, text: str) -> bool:
        """Whether a copy that no second try replaced is likely to be right."""
        if flag == checks.PARTLY_UNCHANGED:  # In a headline, such words are mostly a name.
            phrases = map(str.split, copied_phrases(source, text))
            return all(words[0].istitle() and words[-1].istitle() for words in phrases)
        return flag == checks.UNCHANGED and self._is_one_common_word(source)

    def _is_one_common_word(self, source: str) -> bool:
        """The model knows such a word well, so it is right to keep one such as Status."""
        word, *others = plain_words(source)
        forms = self.source.letter_pieces([word, word.capitalize()])
        return not others and min(map(len, forms)) == 1
