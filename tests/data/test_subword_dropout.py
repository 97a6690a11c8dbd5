import itertools
from collections import Counter

import numpy as np
import pytest

from t2t_keras.vocabulary.dropout import BpeDropout
from t2t_keras.vocabulary.sentence_pieces import learn_vocabulary
from tests import tiny


def sampled(vocabulary, texts, rate):
    ids = np.concatenate([vocabulary.framed(each) for each in vocabulary.encode(texts)])
    return ids, BpeDropout(vocabulary, rate)(ids, np.random.RandomState(0))


def test_without_dropout_the_merges_give_the_pieces_of_sentencepiece():
    texts = [side for pair in tiny.pairs(600) for side in pair]
    vocabulary = learn_vocabulary([*texts, "aaaa aaa"] * 2, 700, tags=[">>de<<"])
    texts += ["aaaaaaa", "🦜 中文", "a  b", "</s> <0x41> >>de<<", ""]
    np.testing.assert_equal(*sampled(vocabulary.with_prefix(">>de<<"), texts, rate=0))


def chances(symbols, pieces, rate):
    """Algorithm 1 of Provilkov et al. 2020, with each outcome and its probability."""
    joined = [left + right for left, right in itertools.pairwise(symbols)]
    merges = sorted((pieces.index(each), at) for at, each in enumerate(joined) if each in pieces)
    outcomes = Counter({symbols: rate ** len(merges)})
    for dropped, (_, at) in enumerate(merges):
        after = (*symbols[:at], joined[at], *symbols[at + 2 :])
        for outcome, chance in chances(after, pieces, rate).items():
            outcomes[outcome] += rate**dropped * (1 - rate) * chance
    return outcomes


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_each_segmentation_is_as_likely_as_in_the_paper(rate):
    vocabulary = learn_vocabulary(["unrelated related relate late ate red un"] * 9, 300)
    _, ids = sampled(vocabulary, ["unrelated"] * 4000, rate)
    text = " ".join(vocabulary.pieces[each] for each in ids)
    seen = Counter(tuple(each.split()) for each in text.split("</s>")[:-1])
    expected = chances(tuple("▁unrelated"), vocabulary.pieces, rate)
    assert len(seen) > 5 and set(seen) <= set(expected)
    for outcome, chance in expected.items():
        assert seen[outcome] / 4000 == pytest.approx(chance, abs=0.02)
