"""A small grammar that says the same thing in English and in German."""

from dataclasses import dataclass

from t2t_keras.corpus.datasets import lexicon
from t2t_keras.corpus.datasets.lexicon import PLURAL, Noun, Verb
from t2t_keras.corpus.pairs import Pair

# Masculine, feminine, neuter, plural.
DEFINITE_ARTICLES = {
    "nominative": ("der", "die", "das", "die"),
    "accusative": ("den", "die", "das", "die"),
    "dative": ("dem", "der", "dem", "den"),
}
EIN_ENDINGS = {
    "nominative": ("", "e", "", "e"),
    "accusative": ("en", "e", "", "e"),
    "dative": ("em", "er", "em", "en"),
}
# An adjective is weak after a determiner with an ending, and otherwise shows the case itself.
WEAK_ENDINGS = {
    "nominative": ("e", "e", "e", "en"),
    "accusative": ("en", "e", "e", "en"),
    "dative": ("en", "en", "en", "en"),
}
STRONG_ENDINGS = {
    "nominative": ("er", "e", "es", "e"),
    "accusative": ("en", "e", "es", "e"),
    "dative": ("em", "er", "em", "en"),
}
EIN_WORDS = {"a": "ein", "my": "mein"}


@dataclass(frozen=True)
class NounPhrase:
    determiner: str  # "the", "a", "my" or a number word.
    adjective: str  # May be empty.
    noun: Noun
    plural: bool = False

    def english(self) -> str:
        noun = self.noun.english_plural if self.plural else self.noun.english
        rest = join(self.adjective, noun)
        return join(
            "an" if self.determiner == "a" and rest[0] in "aeiou" else self.determiner, rest
        )

    def german(self, case: str) -> str:
        column = PLURAL if self.plural else self.noun.gender
        if self.determiner == "the":
            determiner, endings = DEFINITE_ARTICLES[case][column], WEAK_ENDINGS
        elif self.determiner in EIN_WORDS:
            ending = EIN_ENDINGS[case][column]
            determiner = EIN_WORDS[self.determiner] + ending
            endings = WEAK_ENDINGS if ending else STRONG_ENDINGS
        else:
            determiner, endings = lexicon.NUMBERS[self.determiner], STRONG_ENDINGS
        adjective = self.adjective and lexicon.ADJECTIVES[self.adjective] + endings[case][column]
        noun = self.noun.german_plural if self.plural else self.noun.german
        if self.plural and case == "dative" and not noun.endswith("n"):
            noun += "n"
        return join(determiner, adjective, noun)


@dataclass(frozen=True)
class Clause:
    subject: NounPhrase
    verb: Verb
    object: NounPhrase
    auxiliary: str = ""  # A key of `lexicon.AUXILIARIES`; empty for the present tense.
    place: str = ""

    def english(self, question: bool = False) -> str:
        infinitive, singular, participle = self.verb.english
        plural = self.subject.plural
        if self.auxiliary:
            auxiliary = lexicon.AUXILIARIES[self.auxiliary][1 if plural else 0]
            verb = participle if self.auxiliary == "perfect" else infinitive
        elif question:
            auxiliary, verb = "do" if plural else "does", infinitive
        else:
            auxiliary, verb = "", infinitive if plural else singular
        subject = self.subject.english()
        start = (auxiliary, subject) if question else (subject, auxiliary)
        return join(*start, verb, self.object.english(), self.place)

    def german(self, verb_position: str) -> str:
        """The clause with its finite verb "first", "second" or "last"."""
        infinitive, singular, participle = self.verb.german
        plural = self.subject.plural
        if self.auxiliary:
            finite = lexicon.AUXILIARIES[self.auxiliary][3 if plural else 2]
            main_verb = participle if self.auxiliary == "perfect" else infinitive
        else:
            finite, main_verb = infinitive if plural else singular, ""
        subject = self.subject.german("nominative")
        place = lexicon.PLACES.get(self.place, "")
        rest = join(self.object.german(self.verb.object_case), place, main_verb)
        orders = {
            "first": (finite, subject, rest),
            "second": (subject, finite, rest),
            "last": (subject, rest, finite),
        }
        return join(*orders[verb_position])


def statement(clause: Clause) -> Pair:
    return sentences(f"{clause.english()}.", f"{clause.german('second')}.")


def question(clause: Clause) -> Pair:
    return sentences(f"{clause.english(question=True)}?", f"{clause.german('first')}?")


def after_adverb(adverb: str, clause: Clause) -> Pair:
    german = lexicon.OPENING_ADVERBS[adverb]
    return sentences(f"{adverb} {clause.english()}.", f"{german} {clause.german('first')}.")


def that_clause(opening: str, clause: Clause) -> Pair:
    german = lexicon.OPENING_CLAUSES[opening]
    return sentences(
        f"{opening} that {clause.english()}.", f"{german}, dass {clause.german('last')}."
    )


def sentences(english: str, german: str) -> Pair:
    return Pair(english[0].upper() + english[1:], german[0].upper() + german[1:])


def join(*words: str) -> str:
    return " ".join(word for word in words if word)
