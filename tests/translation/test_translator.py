import logging

import numpy as np
import pytest

from t2t_keras import Translator, UserError
from t2t_keras.corpus.datasets.builtin import generate
from t2t_keras.evaluation.perplexity import cross_entropy
from t2t_keras.model.weights import named_variables, read_variables
from tests import engines, tiny
from tests.layers.paper import Paper, softmax

TEXTS = [pair.source for pair in generate()[:20]]


@pytest.fixture(scope="module")
def translator():
    return Translator(tiny.untrained(max_length=64, protect=False))


def test_text_is_the_same_at_any_batch_size_and_in_any_order(translator):
    alone = Translator(translator.trained.with_decoding(batch_size=1))
    expected = translator.translate(TEXTS)
    assert len(set(expected)) > 5
    assert alone.translate(TEXTS[::-1])[::-1] == expected


def test_only_a_blank_text_gives_a_blank(translator):
    translations = translator.translate(["", "A dog.", " \t", "\u200b", "🦜"])
    assert [bool(text) for text in translations] == [False, True, False, True, True]
    assert translator.translate([""]) == [""]
    assert translator.translate([]) == []


def test_no_marker_or_line_end_reaches_the_output(translator):
    output = " ".join(translator.translate([*TEXTS, "\u2581 <unk> a\nb"]))
    assert not any(marker in output for marker in ("\u2581", "⁇", "<unk>", "\n", "\r"))


def test_a_long_line_is_translated_in_parts_with_a_warning(translator, caplog):
    with caplog.at_level(logging.WARNING):
        short, long = translator.n_best([TEXTS[0], " ".join(TEXTS[:12])], 1)
    assert [record.getMessage()[:7] for record in caplog.records] == ["Line 2 "]
    parts = translator.n_best(TEXTS[:12], 1)
    assert long[0].score == pytest.approx(sum(best.score for (best,) in parts), rel=1e-4)


def test_n_best_lists_are_sorted_and_start_with_the_translation(translator):
    lists = translator.n_best(TEXTS)
    assert [best[0].text for best in lists] == translator.translate(TEXTS)
    assert max(map(len, lists)) == 4
    assert all(best == sorted(best, key=lambda each: -each.score) for best in lists)


def test_one_string_is_not_taken_for_a_list_of_letters(translator):
    with pytest.raises(UserError, match="list of texts"):
        translator.translate("A dog.")


def test_cross_entropy_is_the_mean_over_reference_pieces(translator):
    pairs, vocabulary = list(generate()[:5]), tiny.vocabularies().source
    weights = read_variables(named_variables(translator.model))
    paper, log_probs = Paper(weights, translator.model.config.decoder), []
    for source, target in map(vocabulary.encode, pairs):
        logits = paper.logits([*source, vocabulary.end_id], [vocabulary.start_id, *target])
        log_probs += list(np.log(softmax(logits))[range(len(logits)), [*target, vocabulary.end_id]])
    assert cross_entropy(translator, pairs) == pytest.approx(-np.mean(log_probs), rel=1e-4)


def test_attention_is_that_of_the_given_translation_a_sentence_at_a_time():
    translator, text = Translator.load(tiny.SHIPPED), "The file %s was not found. Try again."
    attention = translator.attention(text)
    first_source, first_target = (side.index("</s>") + 1 for side in attention[:2])
    spelled = "".join(attention.target[1:]).replace("</s>", "").replace("▁", " ").strip()
    assert [spelled] == translator.translate([text]) and "%s" in spelled
    assert not attention.cross[..., : first_target - 1, first_source:].any()
    alone = translator.attention("Try again.").cross
    np.testing.assert_allclose(attention.cross[..., first_target - 1 :, first_source:], alone)


@pytest.mark.parametrize(
    ("option", "message"), [("beam_size", "Translator.load"), ("x", "no option")]
)
def test_an_option_that_translate_lacks_gets_a_clear_error(option, message):
    with pytest.raises(UserError, match=message):
        engines.copying().translate(["A dog."], **{option: 8})
