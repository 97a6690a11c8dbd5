"""The graph's masks, put-back and letters, each against its Python twin and against known text."""

import random
import re
from collections import Counter

import pytest
import regex
import tensorflow as tf

from t2t_keras.config.data import ReadConfig
from t2t_keras.corpus.reading import read_pairs
from t2t_keras.export import letters, protection, text_ops
from t2t_keras.export.saved_model import export_saved_model
from t2t_keras.server.signatures import EngineSignatures
from t2t_keras.text.export_masks import masked_sentences
from t2t_keras.text.letters import GAP, in_standard_spelling, letters_for
from t2t_keras.text.placeholders import formats
from t2t_keras.translation.translator import Translator
from tests import engines, tiny
from tests.export import contract

PARTS = [
    *' \n\t.!?%sd1{}<>/ab_X-é中。😀"$`\\:,Ω²\xa0\u200b\ufdd0',
    *["  ", "%s", "%(a)s", "<b>", "</b>", "http://a.b/c", ". A", "Mr. ", "X1", "- ", "\r\n"],
    *["%d a", "{count} ", "\ufdd5"],
]


@pytest.fixture(scope="module")
def trained():
    return engines.copying().trained


@pytest.fixture(scope="module")
def mask(trained):
    texts = [tf.TensorSpec([None], tf.string)]
    return tf.function(lambda x: protection.masked_sentences(x, trained), texts, autograph=False)


def strings(tensor):
    return [text.decode() for text in tensor.numpy()]


@pytest.mark.parametrize(
    ("text", "asked", "answers", "expected"),
    [
        ("Open %s now", ["Open X1 now"], ["X1 auf"], "%s auf"),
        ("From %s to %d", ["From X1 to X2"], ["bis X2 von X1"], "bis %s von %d"),
        ("{a} of {b}", ["X1 of X2"], ["X2 mit X1"], "{b} mit {a}"),
        ("{a} has {b}.", ["X1 has X2."], ["hat es."], "{a} hat es {b}."),
        ("It is {a}", ["It is X1"], ["X7 Es X1 ist X1"], "Es {a} ist"),
        ("%dpx", ["X1 px"], ["X1 Px"], "%dPx"),
        ("Add %(n)d users.", ["Add X1 users."], ["X1-Nutzer dazu."], "%(n)d Nutzer dazu."),
        ("A %d-day test", ["A X1-day test"], ["X1-Tagestest"], "%d-Tagestest"),
        ("A %d day test", ["A X1 day test"], ["X1-Tage-Test"], "%d-Tage-Test"),
        ("{account} users", ["X1 users"], ["X1-Nutzer"], "{account}-Nutzer"),
        ("See www.a.org/b_c.", ["See X1."], ["X1 sehen."], "www.a.org/b_c sehen."),
        ("Ask Łukasz", ["Ask X1"], ["Frag X1"], "Frag Łukasz"),
        ("Go. Mr. X sat.", ["Go.", "Mr. X sat."], ["Geh.", "Er saß."], "Geh. Er saß."),
        ("- One\r\n\n 1 + 2\n<p>Two</p> ", ["One", "Two"], "12", "- 1\r\n\n 1 + 2\n<p>2</p> "),
        ("a <i>b</i> c", ["a X1 b X2 c"], ["A X2 B X1 C"], "A <i>B</i> C"),
        ("Type <code>ls</code>.", ["Type X1."], ["Tippe X1."], "Tippe <code>ls</code>."),
        ("{n, plural, one {a} other {b}}", [], [], "{n, plural, one {a} other {b}}"),
    ],
)
def test_the_model_gets_masks_and_every_word_comes_back(mask, text, asked, answers, expected):
    sentences = mask([text])
    shown = strings(sentences.text)
    assert [each for each in shown if set(each) - set("X123 +")] == asked
    answered = [dict(zip(asked, answers, strict=True)).get(each, each) for each in shown]
    written = sentences.space_before + protection.put_back(sentences, tf.constant(answered))
    assert "".join(strings(written)) == expected


def test_the_graph_masks_and_puts_back_as_python_does(trained, mask):
    chance = random.Random(0)
    texts = ["".join(chance.choices(PARTS, k=chance.randrange(14))) for _ in range(500)]
    expected = [x for text in texts for x in masked_sentences(text, trained.unreadable, True)]
    sentences = mask(texts)
    assert strings(sentences.text) == [each.text for each in expected]

    def garbled(text):
        words = [*text.split(" "), "X2", "X01", "X" + "9" * 12, "."]
        return " ".join(chance.choices(words, k=chance.randrange(len(words))))

    answers = [garbled(each.text) for each in expected]
    pairs = list(zip(expected, answers, strict=True))
    written = strings(protection.put_back(sentences, tf.constant(answers)))
    assert written == [each.put_back(answer) for each, answer in pairs]
    intact = protection.is_intact(sentences, tf.constant(answers)).numpy().tolist()
    assert intact == [each.is_intact(answer) for each, answer in pairs]


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("de", "Öffnen, Änderung, Österreich, Älter, § 3"),
        ("fr", "À Noël, Êtes, cœur, naïf, Ça, SIÈCLE, aiguë"),
        ("ro", "Școala, Țara, Ăsta, CASĂ"),
    ],
)
def test_the_graph_fills_each_gap_with_the_letter_that_scores_best(language, text):
    words = text.split(", ")
    gapped = ["".join(x if x.isascii() else GAP for x in word) for word in words]
    twins = [
        gaps.replace(GAP, x.twin, 1)
        for gaps, word in zip(gapped, words, strict=True)
        for x in letters_for(gaps, language)
        if x.letter == word[gaps.index(GAP)]
    ]

    def score(row, spellings):
        return tf.cast(tf.reduce_any(spellings[:, None] == tf.constant(twins), 1), tf.float32)

    filled = letters.with_letters(tf.constant([*gapped, f"e{GAP} 2", "as it  is"]), language, score)
    assert strings(filled) == [*words, "e 2", "as it  is"]


def test_stand_ins_are_respelled_but_not_in_a_copied_name():
    sources, texts = ["Mr Şahin", "and"], ["Şahin şi Ştefan", "Şahin"]
    respelled = letters.in_standard_spelling(tf.constant(sources), tf.constant(texts), "ro")
    assert strings(respelled) == ["Şahin și Ștefan", "Șahin"]
    assert strings(respelled) == list(map(in_standard_spelling, sources, texts, ["ro"] * 2))


@pytest.mark.parametrize("pattern", [r"\w", r"[^\s\d]", r"\S", r"[^\P{Extended_Pictographic}©]"])
def test_a_class_means_the_same_in_re2(pattern):
    characters = list("aß_٣ \xa0\u2028\u0301中©®😀-")
    matched = text_ops.matches(tf.constant(characters), pattern).numpy().tolist()
    assert matched == [bool(regex.fullmatch(pattern, each)) for each in characters]


@pytest.mark.slow
def test_t5s_saved_model_keeps_placeholders_and_letters_as_its_twin_does(real_data, tmp_path):
    trained = tiny.load("hf://google-t5/t5-small", "en", "de").with_decoding(quantization="float32")
    pairs = read_pairs([str(real_data / "localisation" / "test")], ReadConfig(), Counter())
    messages = sorted({pair.source for pair in pairs if formats(pair.source)})[::16]
    texts = [*messages, "Changes in Austria. Open it."]
    encoded = [text.encode() for text in texts]
    exported = contract.Loaded(export_saved_model(trained, tmp_path))(encoded)["translation"]
    assert [formats(each.decode()) for each in exported] == list(map(formats, texts))
    assert re.fullmatch("Änderungen in Österreich. Öffnen .*", exported[-1].decode())
    translator = Translator(trained.with_decoding(engine="tensorflow"))
    twin = EngineSignatures({trained.info.direction: translator})
    assert twin.run("serving_default", encoded)["translation"].tolist() == exported.tolist()
