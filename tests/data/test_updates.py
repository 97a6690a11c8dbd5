import itertools
from collections import Counter

import numpy as np
import pytest

from t2t_keras.base.errors import UserError
from t2t_keras.config.training import TrainingConfig
from t2t_keras.corpus.datasets.builtin import generate
from t2t_keras.training.data import resegmenting
from t2t_keras.training.data import updates as updates_module
from t2t_keras.training.data.records import MixedRecords, Records, write_records
from t2t_keras.training.data.updates import Place, Updates, count_tokens, sentence_lengths
from t2t_keras.vocabulary.vocabulary import encode_pairs
from tests import tiny

PAIRS = sorted(generate()[:1500], key=lambda pair: len(pair.source))
both_ways = pytest.mark.parametrize("batching", ["bucket", "pack", "fit"])


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    folder = tmp_path_factory.mktemp("records")
    write_records(folder, PAIRS, tiny.vocabularies(), max_length=256)
    return MixedRecords([[Records(folder)]])


def stream(records, batching, start=None, **settings):
    config = TrainingConfig(batching=batching, batch_tokens=500, **settings)
    return Updates(records, config, tiny.vocabularies()).starting_at(start or Place())


def first_epoch(records, batching, **settings):
    items = stream(records, batching, **settings)
    return [update for update, _ in itertools.takewhile(lambda item: item[1].epoch == 0, items)]


def sentences(update):
    for row, segments in enumerate(update["target_segments"]):
        for segment in range(1, segments.max() + 1):
            pair = []
            for side in ("source", "target"):
                cells = update[f"{side}_segments"][row] == segment
                assert update[f"{side}_positions"][row, cells].tolist() == list(range(cells.sum()))
                pair.append(tuple(update[side][row, cells].tolist()))
            yield tuple(pair)


@both_ways
def test_an_epoch_holds_each_pair_once(records, batching, monkeypatch):
    monkeypatch.setattr(updates_module, "BLOCK_PAIRS", 400)
    seen = Counter(pair for update in first_epoch(records, batching) for pair in sentences(update))
    encoded = encode_pairs(PAIRS, tiny.vocabularies())
    assert seen == Counter((tuple(source), tuple(target)) for source, target in encoded)


@pytest.mark.parametrize("batching, most_shapes", [("bucket", 8), ("pack", 1)])
def test_updates_have_few_shapes_and_about_the_tokens_asked_for(records, batching, most_shapes):
    updates = first_epoch(records, batching)
    assert len({array.shape for update in updates for array in update.values()}) <= most_shapes
    assert np.median([count_tokens(update) for update in updates]) == pytest.approx(500, rel=0.1)


@both_ways
def test_a_place_resumes_the_stream_across_blocks_and_epochs(records, batching, monkeypatch):
    monkeypatch.setattr(updates_module, "BLOCK_PAIRS", 800)
    whole = list(itertools.islice(stream(records, batching), 130))
    assert whole[-1][1].epoch > 0
    ends = [n for n in range(120) if whole[n][1].block != whole[n + 1][1].block]
    for stop in (5, *ends[:2]):
        resumed = stream(records, batching, whole[stop][1])
        for expected, got in zip(whole[stop + 1 : stop + 5], resumed, strict=False):
            np.testing.assert_equal(got, expected)


def test_the_seed_sets_the_order(records):
    first, again, other = (next(stream(records, "pack", seed=seed))[0] for seed in (1, 1, 2))
    np.testing.assert_equal(first, again)
    assert not np.array_equal(first["source"], other["source"])


def test_a_corpus_sorted_by_length_is_mixed_across_blocks(records, monkeypatch):
    monkeypatch.setattr(updates_module, "BLOCK_PAIRS", 300)
    updates = first_epoch(records, "pack")
    lengths = [len(source) for update in updates for source, _ in sentences(update)]
    assert np.mean(lengths[:300]) == pytest.approx(np.mean(lengths[-300:]), rel=0.1)


def test_a_pair_with_one_long_side_is_dropped_whole_and_counted(tmp_path):
    pairs = [("a", "b"), ("a " * 9, "b"), ("a", "b " * 9)]
    write_records(tmp_path, pairs, tiny.vocabularies(), max_length=8)
    assert (len(Records(tmp_path)), Records(tmp_path).counts.too_long) == (1, 2)


@pytest.mark.parametrize("batching, error", [("bucket", 0), ("pack", 0.15)])
def test_updates_can_be_counted_in_sentences(records, batching, error):
    items = stream(records, batching, batch_sentences=32)
    updates = [update for update, _ in itertools.islice(items, 20)]
    counts = [len(list(sentences(update))) for update in updates]
    assert np.median(counts) == pytest.approx(32, rel=error)
    lengths = zip(
        *(sentence_lengths(updates[0], side) for side in ("source", "target")), strict=True
    )
    assert list(lengths) == [tuple(map(len, pair)) for pair in sentences(updates[0])]


def test_fitted_rows_fill_both_sides_where_one_has_more_pieces(tmp_path):
    pairs = [pair._replace(source=f"{pair.source} {pair.source}") for pair in PAIRS]
    write_records(tmp_path, pairs, tiny.vocabularies(), max_length=256)
    fills = {}
    for batching in ("pack", "fit"):
        (update, *_) = first_epoch(MixedRecords([[Records(tmp_path)]]), batching)
        fills[batching] = min(
            np.mean(update[f"{side}_segments"] > 0) for side in ("source", "target")
        )
    assert fills["pack"] < 0.6 and fills["fit"] > 0.75


def as_text(updates):
    decode = tiny.vocabularies().source.decode
    return Counter(tuple(map(decode, pair)) for update in updates for pair in sentences(update))


def test_subword_dropout_gives_each_epoch_the_same_text_in_other_pieces(records):
    items = stream(records, "pack", subword_dropout=0.1)
    epochs = [
        [update for update, _ in group]
        for _, group in itertools.islice(itertools.groupby(items, lambda item: item[1].epoch), 2)
    ]
    assert as_text(epochs[0]) == as_text(epochs[1]) == Counter(map(tuple, PAIRS))
    first, second = ({pair for each in epoch for pair in sentences(each)} for epoch in epochs)
    assert len(first & second) < len(PAIRS) / 4
    assert np.median([count_tokens(each) for each in epochs[1]]) == pytest.approx(500, rel=0.1)


def test_subword_dropout_resumes_with_the_same_pieces_on_any_threads(records, monkeypatch):
    monkeypatch.setattr(updates_module, "BLOCK_PAIRS", 800)
    monkeypatch.setattr(resegmenting, "CHUNK_PAIRS", 100)
    whole = list(itertools.islice(stream(records, "pack", subword_dropout=0.1), 150))
    assert whole[-2][1].epoch > 0
    monkeypatch.setattr(resegmenting, "THREADS", 1)
    np.testing.assert_equal(
        next(stream(records, "pack", whole[-2][1], subword_dropout=0.1)), whole[-1]
    )


@pytest.mark.parametrize("batching", ["bucket", "pack"])
def test_a_pair_that_would_outgrow_max_length_keeps_its_usual_pieces(tmp_path, batching):
    pairs = PAIRS[::10]
    usual = [tuple(map(tuple, pair)) for pair in encode_pairs(pairs, tiny.vocabularies())]
    longest = max(len(side) for pair in usual for side in pair)
    write_records(tmp_path, pairs, tiny.vocabularies(), longest)
    updates = first_epoch(MixedRecords([[Records(tmp_path)]]), batching, subword_dropout=0.9)
    seen = [pair for update in updates for pair in sentences(update)]
    assert as_text(updates) == Counter(map(tuple, pairs))
    assert max(len(side) for pair in seen for side in pair) == longest
    assert 0 < len(set(seen) & set(usual)) < len(set(usual))


def test_subword_dropout_refuses_a_parser_whose_trees_copy_the_pieces_of_the_words():
    config = TrainingConfig(subword_dropout=0.1)
    with pytest.raises(UserError, match="--subword_dropout needs .* remove it"):
        resegmenting.check_subword_dropout(config, tiny.untrained_parser().vocabularies)
