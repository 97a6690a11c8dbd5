import math

import pytest

from t2t_keras.evaluation.scores import paired_bootstrap, score
from t2t_keras.evaluation.sentences import loops, mean_piece_bleu, mean_sentence_bleu
from tests import tiny


def test_sentence_bleu_is_lower_cased_and_unsmoothed():
    hypotheses, references = ["A b c d e", "a b c x"], ["a b c d f g", "a b c d"]
    first = math.exp(1 - 6 / 5) * (4 / 5 * 3 / 4 * 2 / 3 * 1 / 2) ** 0.25
    assert mean_sentence_bleu(hypotheses, [references]) == pytest.approx(100 * first / 2)


def test_pieces_earn_credit_inside_a_wrong_word():
    hypotheses, references = ["qwertzuiopx"], ["qwertzuiopy"]
    assert mean_sentence_bleu(hypotheses, [references]) == 0
    assert 70 < mean_piece_bleu(hypotheses, references, tiny.vocabularies().target) < 100


def test_an_output_loops_from_its_third_equal_trigram():
    assert not loops("une fête pour une fête pour les fans")
    assert loops("Une fête pour une fête pour une fête pour")
    assert loops("a a a a a")
    assert score(["a a a a a", "b", "", "c"], [list("abcd")]).looping_percent == 25


def test_the_bootstrap_tells_a_real_loss_from_noise_and_from_none():
    references = [pair.target for pair in tiny.pairs(100)]

    def spoiled(step, start):
        return ["x" if n % step == start else line for n, line in enumerate(references)]

    systems = [spoiled(5, 0), spoiled(2, 0), spoiled(5, 1), spoiled(5, 0)]
    first, worse, alike, same = paired_bootstrap(systems, references)
    assert 3 < first.margin < 15
    assert (first.p_value, same.p_value) == (None, 1)
    assert worse.p_value < 0.01 < 0.05 < alike.p_value
