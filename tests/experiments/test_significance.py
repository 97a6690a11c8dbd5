import numpy as np
import pytest

from t2t_keras.experiments.significance import SeedScores, p_value, t_tails


@pytest.mark.parametrize(
    "t, freedom, p", [(12.706, 1, 0.05), (-2.776, 4, 0.05), (2.797, 24, 0.01), (0, 3, 1)]
)
def test_the_tails_are_those_of_a_printed_t_table(t, freedom, p):
    assert t_tails(t, freedom) == pytest.approx(p, rel=1e-3)


def test_with_sentences_that_all_agree_it_is_students_test_over_seeds():
    first, second = np.array([1.0, 2, 3]), np.array([1.0, 2, 3]) + 2.776 * (2 / 3) ** 0.5
    scores = (SeedScores(each, np.tile(each[:, None], 25)) for each in (first, second))
    assert p_value(*scores) == pytest.approx(0.05, rel=1e-3)


def share_found(gain, seed_noise, sentence_noise):
    """Of 400 sweeps of two systems with three seeds, those with p under 0.05."""
    random = np.random.RandomState(0)

    def system(mean):
        parts = random.normal(mean, seed_noise, (3, 1)) + random.normal(0, sentence_noise, (1, 25))
        parts += random.normal(0, 1, (3, 25))
        return SeedScores(parts.mean(1), parts)

    return np.mean([p_value(system(30), system(30 + gain)) < 0.05 for _ in range(400)])


@pytest.mark.parametrize("seed_noise, sentence_noise", [(1, 0), (0, 3), (0.3, 1)])
def test_neither_lucky_seeds_nor_lucky_sentences_pass_for_a_gain(seed_noise, sentence_noise):
    assert share_found(0, seed_noise, sentence_noise) < 0.07


def test_a_real_gain_is_found():
    assert share_found(2, 0.3, 1) > 0.9


def test_one_seed_of_each_system_gives_no_p_value():
    one = SeedScores(np.array([1.0]), np.arange(25.0)[None])
    assert p_value(one, one) is None
