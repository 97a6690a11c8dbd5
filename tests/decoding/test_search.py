"""The search on a table: the probabilities of the next token, given all tokens so far."""

import itertools

import numpy as np
import pytest
import tensorflow as tf

from t2t_keras.decoding.search import BeamSearch

VOCAB, END, LONGEST = 3, 0, 3


def random_tables(sentences, seed, longest=LONGEST):
    """[sentence, prefix as a number in base VOCAB, token]"""
    shape = (sentences, VOCAB ** (longest + 1))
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


def plain_search(table, limit, beam_size, alpha, candidates, counted):
    """It never stops early. Of the best `candidates`, an end counts within the first `counted`."""
    live, finished = [(0.0, [], 0)], []
    for length in range(limit + 1):
        grown = [
            (log_prob + table[prefix, token], [*tokens, token], prefix * VOCAB + token)
            for log_prob, tokens, prefix in live
            for token in (range(VOCAB) if length < limit else [END])
        ]
        best = sorted(grown, reverse=True)[:candidates]
        for log_prob, tokens, _ in best[:counted]:
            if tokens[-1] == END:
                finished.append((log_prob / ((5 + len(tokens)) / 6) ** alpha, tokens[:-1]))
        live = [each for each in best if each[1][-1] != END][:beam_size]
    return sorted(finished, reverse=True)


@pytest.mark.parametrize("beam", [2, 3])
def test_an_ended_hypothesis_costs_no_live_one_and_counts_only_within_the_beam(beam):
    tables, limits = random_tables(100, seed=5, longest=5), [5, 4] * 50
    ids, scores = search(tables, limits, beam, alpha=2, n_best=beam)

    def plain(candidates, counted):
        rows = zip(tables, limits, strict=True)
        return [plain_search(*row, beam, 2, candidates, counted)[:beam] for row in rows]

    expected = plain(2 * beam, beam)
    assert ids == [[tokens for _, tokens in best] for best in expected]
    np.testing.assert_allclose(scores, [[x for x, _ in best] for best in expected], atol=1e-5)
    # These tables tell the rule from its two neighbours.
    assert expected != plain(beam, beam) and expected != plain(2 * beam, 2 * beam)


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
