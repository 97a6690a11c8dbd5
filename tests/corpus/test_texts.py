import logging

import pytest

from t2t_keras.base.errors import UserError
from t2t_keras.config.data import DataConfig
from t2t_keras.corpus import texts as texts_module
from t2t_keras.corpus.texts import prepare_texts
from t2t_keras.formats import charsets
from tests.corpus.saving import WRITERS, as_tmx, as_tsv, save

PAIRS = [(f"source {n // 2}", f"target {n}") for n in range(400)]  # Two translations a source.


@pytest.fixture
def prepare(tmp_path):
    def call(train=PAIRS, dev=None, test=None, seed=1, **settings):
        splits = {"train": train, "dev": dev, "test": test}
        for split, pairs in splits.items():
            if pairs is not None:
                settings[f"{split}_data"] = str(save(tmp_path / f"{split}.tsv", as_tsv(pairs)))
        return prepare_texts(DataConfig(cache_dir=str(tmp_path / "cache"), **settings), seed)

    return call


def sources(pairs):
    return {pair.source for pair in pairs}


def test_held_out_sets_share_no_source_and_lose_no_pair(prepare):
    texts = prepare()
    train = list(texts.train())
    assert (texts.name, texts.count, len(texts.dev), len(texts.test)) == ("train.tsv", 360, 20, 20)
    assert sorted(train + texts.dev + texts.test) == sorted(PAIRS)
    assert len(sources(train)) + len(sources(texts.dev)) + len(sources(texts.test)) == 200


def test_the_hold_out_ignores_seed_and_order(prepare):
    first, second = prepare(holdout_pairs=6), prepare(PAIRS[::-1], seed=2, holdout_pairs=6)
    assert (first.dev, first.test) == (second.dev, second.test)
    assert len(first.dev) == 6


def test_a_held_out_test_set_avoids_the_given_dev_set(prepare):
    usual = prepare().test
    assert not sources(prepare(dev=usual).test) & sources(usual)


def test_a_tiny_corpus_is_told_to_bring_its_own_splits(prepare):
    with pytest.raises(UserError, match="19 pairs are too few.*--dev_data and --test_data"):
        prepare(PAIRS[:19])
    assert prepare(PAIRS[:1], dev=PAIRS[2:3], test=PAIRS[4:5]).count == 1


def test_the_digest_follows_the_pairs_and_not_their_file(prepare, tmp_path):
    other = str(save(tmp_path / "other.tmx", as_tmx(PAIRS)))
    assert prepare().digest == prepare(None, train_data=other).digest
    assert prepare().digest != prepare([*PAIRS[:-1], ("new", "neu")]).digest


def test_a_second_call_reads_no_file_and_repeats_the_warnings(tmp_path, monkeypatch, caplog):
    german = "Die Größe lässt sich später ändern.\tSchöne Grüße für dich und für die Schüler!"
    path = save(tmp_path / "a.tsv", as_tsv([*PAIRS, ("two\nlines", german)]).encode("cp1252"))
    config = DataConfig(train_data=str(path), cache_dir=str(tmp_path))
    first = prepare_texts(config, 1)
    monkeypatch.delattr(texts_module, "write_spool")
    charsets._warn_once.cache_clear()  # As in a new process.
    second = prepare_texts(config, 2)
    assert list(first.train()) == list(second.train())
    assert ("two\nlines", german) in [*second.train(), *second.dev, *second.test]
    assert caplog.text.count("Windows-1252") == 2


def test_texts_cached_by_another_reading_are_not_taken(prepare, monkeypatch):
    ours = prepare().spool.folder
    monkeypatch.setattr(texts_module, "READING_VERSION", 1)
    assert prepare().spool.folder != ours


@pytest.mark.parametrize(
    "name, change", [("a.po", "plural forms"), ("a.tmx", "TMX"), ("one.xlf", "tracked changes")]
)
def test_the_changes_of_reading_are_those_of_the_train_and_dev_files(
    prepare, tmp_path, name, change
):
    path = str(save(tmp_path / name, WRITERS[name](PAIRS)))
    assert change in prepare(None, train_data=path).reading_changes
    assert change in prepare(dev_data=path, test=PAIRS[:1]).reading_changes
    assert prepare(test_data=path, dev=PAIRS[:1]).reading_changes == ""


def test_a_table_reads_as_it_did_unless_its_encoding_is_newly_known(prepare, tmp_path):
    def changes(target, encoding):
        path = save(tmp_path / "a.tsv", as_tsv([*PAIRS, ("Hello", target)]).encode(encoding))
        return prepare(None, train_data=str(path)).reading_changes

    german = "Die Größe der Datei lässt sich später ändern. Schöne Grüße!"
    assert changes(german, "utf-8") == changes(german, "cp1252") == ""
    assert "encodings" in changes("Günaydın, bugün nasılsın?", "cp1254")


def test_subsets_follow_their_seed(prepare):
    one, again, other = (list(prepare(seed=seed, max_examples=50).train()) for seed in (1, 1, 2))
    assert len(one) == 50 and one == again != other
    texts = prepare()
    assert set(texts.sample(10, 1)) < set(texts.sample(1000, 1)) == set(texts.train())
    assert len(list(texts.sample(10, 1))) == 10


@pytest.mark.parametrize(
    "setting, gone",
    [("drop_duplicates", 1), ("drop_copies", 2), ("drop_leaks", 3), ("max_length_ratio", 4)],
)
def test_each_flag_drops_its_own_kind(prepare, setting, gone):
    train = [
        ("a", "b"),
        ("a", "b"),
        ("c", "c"),
        ("seen", "x y"),
        ("d", "long"),
        ("Good day", "你好"),
    ]
    value = 3 if setting == "max_length_ratio" else True
    texts = prepare(train, dev=[("dev", "e")], test=[("seen", "f")], **{setting: value})
    assert list(texts.train()) == train[:gone] + train[gone + 1 :]


def test_the_flag_that_leaves_nothing_is_named(prepare):
    with pytest.raises(UserError, match="--drop_copies drops all"):
        prepare([(source, source) for source, _ in PAIRS], drop_copies=True)


def test_the_report_counts_and_warns_of_leaks(prepare, caplog):
    caplog.set_level(logging.INFO, "t2t_keras")
    prepare([*PAIRS, ("blank", "")], dev=[("new", "neu")], test=[PAIRS[0], ("other", "x")])
    assert "400 training pairs, 1 dev, 2 test" in caplog.text
    assert "1 with a blank side" in caplog.text
    assert "1 of 2 test sentences are in the training data" in caplog.text


def test_the_dev_set_is_read_in_the_direction_of_the_training_data(prepare, tmp_path):
    dev = str(save(tmp_path / "turned.tsv", "de\ten\nJa\tYes\n"))
    assert prepare(dev_data=dev).dev == [("Yes", "Ja")]


def test_a_fault_in_the_dev_set_shows_before_the_corpus_is_read(prepare, tmp_path):
    with pytest.raises(UserError, match="--dev_data=.* has no pairs"):
        prepare(dev=[])
    assert not (tmp_path / "cache").exists()


def test_files_replace_a_data_set_or_one_of_its_splits(prepare):
    assert prepare(dataset="builtin").count == 360
    with pytest.raises(UserError, match="nothing to train on"):
        prepare(None)
    assert prepare(None, dev=PAIRS[:2], dataset="builtin").dev == PAIRS[:2]
