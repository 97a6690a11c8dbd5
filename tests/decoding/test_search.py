"""The search on a table: the probabilities of the next token, given all tokens so far."""

import itertools

import numpy as np
import pytest
import tensorflow as tf

from t2t_keras.decoding.search import BeamSearch

VOCAB, END, LONGEST = 3, 0, 3


def random_tables(sentences, seed):
    """[sentence, prefix as a number in base VOCAB, token]"""
    shape = (sentences, VOCAB ** (LONGEST + 1))
    return np.log(np.random.default_rng(seed).dirichlet([0.7] * VOCAB, shape)).astype(np.float32)


def search(tables, limits, beam_size, alpha=0.6, n_best=1, positions=None, no_repeat=0):
    def step(tokens, parents, position, state):
        if positions is not None:
            positions.append(int(position))
        table, prefixes = state
        prefixes = (tf.gather(prefixes, parents, batch_dims=1) * VOCAB + tokens) % table.shape[1]
        # Logits need not be normalised.
        return tf.gather(table, prefixes, batch_dims=1) + 2.5, (table, prefixes)

    state = tf.constant(tables), tf.zeros([len(tables), beam_size], tf.int32)
    found = BeamSearch(step, 0, END, beam_size, alpha, n_best, no_repeat)(
        state, tf.constant(limits)
    )
    ids = [[[t for t in row if t != END] for row in rows] for rows in found.ids.numpy().tolist()]
    return ids, found.scores.numpy()


def exhaustive(table, limit, alpha):
    scored = []
    for length in range(limit + 1):
        for tokens in itertools.product(range(1, VOCAB), repeat=length):
            log_prob, prefix = 0.0, 0
            for token in (*tokens, END):
                log_prob += table[prefix, token]
                prefix = prefix * VOCAB + token
            scored.append((log_prob / ((5 + length + 1) / 6) ** alpha, list(tokens)))
    return sorted(scored, reverse=True)


@pytest.mark.parametrize("alpha", [0, 0.6, 3])
@pytest.mark.parametrize("n_best", [1, 3])
def test_a_wide_beam_finds_what_exhaustive_search_finds(alpha, n_best):
    tables, limits = random_tables(24, seed=1), [3, 2, 1, 3] * 6
    ids, scores = search(tables, limits, beam_size=12, alpha=alpha, n_best=n_best)
    for row, limit in enumerate(limits):
        best_scores, best_ids = zip(*exhaustive(tables[row], limit, alpha)[:n_best], strict=True)
        assert ids[row] == list(best_ids)
        np.testing.assert_allclose(scores[row], best_scores, atol=1e-5)


def test_a_beam_of_one_is_greedy():
    tables = random_tables(20, seed=2)
    for table, (found,) in zip(tables, search(tables, [3] * 20, beam_size=1)[0], strict=True):
        tokens, prefix = [], 0
        while len(tokens) < 3 and (token := table[prefix].argmax()) != END:
            tokens.append(token)
            prefix = prefix * VOCAB + token
        assert found == tokens


def test_a_sentence_gets_the_same_in_a_batch_as_alone():
    tables, limits = random_tables(20, seed=3), [3, 2] * 10
    together, _ = search(tables, limits, beam_size=2, alpha=2)
    alone = [search(tables[[row]], [limits[row]], 2, alpha=2)[0][0] for row in range(20)]
    assert together == alone


def test_it_stops_once_no_live_hypothesis_can_win():
    tables, positions = np.tile(np.log([0.98, 0.01, 0.01], dtype=np.float32), (1, 81, 1)), []
    assert search(tables, [50], beam_size=3, positions=positions)[0] == [[[]]]
    assert positions == [0]


@pytest.mark.parametrize("n", [1, 2])
def test_no_repeat_ngram_finds_the_best_that_has_no_repeat(n):
    def repeats(tokens):
        grams = [tuple(tokens[start : start + n]) for start in range(len(tokens) - n + 1)]
        return len(set(grams)) < len(grams)

    tables = random_tables(30, seed=4)
    free, _ = search(tables, [3] * 30, beam_size=12, alpha=5)
    ids, scores = search(tables, [3] * 30, beam_size=12, alpha=5, no_repeat=n)
    assert any(repeats(best) for (best,) in free)
    for row, table in enumerate(tables):
        score, best = next(each for each in exhaustive(table, 3, 5) if not repeats(each[1]))
        assert (ids[row], scores[row, 0]) == ([best], pytest.approx(score, abs=1e-5))
