import re
import unicodedata
from collections import Counter

import pytest

from t2t_keras.config.data import DataConfig
from t2t_keras.corpus.datasets import grammar, lexicon
from t2t_keras.corpus.datasets.builtin import generate
from t2t_keras.corpus.datasets.by_name import open_dataset

NOUNS = {noun.english: noun for noun in lexicon.EVERYTHING}
VERBS = {verb.english[0]: verb for verb in lexicon.VERBS}


def splits(**languages):
    corpus = open_dataset(DataConfig(dataset="builtin", **languages))
    return [list(split(Counter())) for split in (corpus.train, corpus.dev, corpus.test)]


def words(pairs):
    return {word for pair in pairs for word in re.findall(r"\w+", " ".join(pair).lower())}


def test_it_is_called_generated():
    assert "generated" in open_dataset(DataConfig(dataset="builtin")).name


def test_it_is_the_same_on_every_machine():
    assert open_dataset(DataConfig(dataset="builtin")).fingerprint.startswith("f3b1819321739e15")


def test_no_sentence_comes_twice_in_either_language():
    train, dev, test = splits()
    assert (len(train), len(dev), len(test)) == (20000, 200, 500)
    for side in zip(*train, *dev, *test, strict=True):
        assert len(set(side)) == 20700


def test_training_holds_every_word_of_the_test_set():
    train, dev, test = splits()
    assert words(dev + test) <= words(train)


def test_sentences_are_short_and_written_as_people_write():
    for sentence in (sentence for pair in generate() for sentence in pair):
        assert re.fullmatch(r"[A-Z][\w,-]*( [\w,-]+){3,14}[.?]", sentence)
        assert unicodedata.is_normalized("NFC", sentence)


def test_german_to_english_swaps_the_sides():
    assert splits(source_lang="de")[2] == [(german, english) for english, german in splits()[2]]


@pytest.mark.parametrize(
    ("determiner", "noun", "plural", "cases"),
    [
        ("the", "dog", False, "der alte Hund, den alten Hund, dem alten Hund"),
        ("a", "dog", False, "ein alter Hund, einen alten Hund, einem alten Hund"),
        ("the", "cat", False, "die alte Katze, die alte Katze, der alten Katze"),
        ("my", "cat", False, "meine alte Katze, meine alte Katze, meiner alten Katze"),
        ("the", "horse", False, "das alte Pferd, das alte Pferd, dem alten Pferd"),
        ("a", "horse", False, "ein altes Pferd, ein altes Pferd, einem alten Pferd"),
        ("the", "bird", True, "die alten Vögel, die alten Vögel, den alten Vögeln"),
        ("my", "woman", True, "meine alten Frauen, meine alten Frauen, meinen alten Frauen"),
        ("two", "cow", True, "zwei alte Kühe, zwei alte Kühe, zwei alten Kühen"),
    ],
)
def test_noun_phrases_decline_as_in_a_grammar_book(determiner, noun, plural, cases):
    phrase = grammar.NounPhrase(determiner, "old", NOUNS[noun], plural)
    assert ", ".join(map(phrase.german, ["nominative", "accusative", "dative"])) == cases


def test_the_german_verb_moves_with_the_kind_of_clause():
    subject = grammar.NounPhrase("a", "", NOUNS["aunt"])
    children = grammar.NounPhrase("thirty-one", "", NOUNS["child"], plural=True)
    clause = grammar.Clause(subject, VERBS["help"], children, "perfect")
    assert grammar.statement(clause) == (
        "An aunt has helped thirty-one children.",
        "Eine Tante hat einunddreißig Kindern geholfen.",
    )
    assert grammar.after_adverb("maybe", clause).target == (
        "Vielleicht hat eine Tante einunddreißig Kindern geholfen."
    )
    assert grammar.that_clause("I know", clause).target == (
        "Ich weiß, dass eine Tante einunddreißig Kindern geholfen hat."
    )
    assert grammar.question(grammar.Clause(children, VERBS["see"], subject)) == (
        "Do thirty-one children see an aunt?",
        "Sehen einunddreißig Kinder eine Tante?",
    )
