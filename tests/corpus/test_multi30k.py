import gzip
import hashlib
from collections import Counter

import pytest

from t2t_keras.base import network
from t2t_keras.base.errors import UserError
from t2t_keras.config.data import DataConfig
from t2t_keras.corpus.datasets import multi30k
from t2t_keras.corpus.datasets.by_name import open_dataset
from tests.corpus import loopback

TEXTS = {
    "en": "A dog.\n\n Two cafes. \n",
    "de": "Ein Hund.\nLeer.\nZwei Cafe\u0301s.\n",
    "fr": "Un chien.\nVide.\nDeux cafés.\n",
}


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    loopback.forbid_other_hosts(monkeypatch)
    monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: None)  # Between retries.


@pytest.fixture
def open_from(monkeypatch, tmp_path):
    def call(url, **languages):
        monkeypatch.setattr(multi30k, "BASE_URL", url)
        cache_dir = str(tmp_path / "cache")
        return open_dataset(DataConfig(dataset="multi30k", cache_dir=cache_dir, **languages))

    return call


@pytest.fixture
def site(monkeypatch, tmp_path):
    """Serves a small stand-in for each file, and pins its checksum."""
    for split in multi30k.SPLITS:
        for language, text in TEXTS.items():
            content = gzip.compress(text.encode())
            (tmp_path / f"{split}.{language}.gz").write_bytes(content)
            checksum = hashlib.sha256(content).hexdigest()
            monkeypatch.setitem(multi30k.SHA256[split], language, checksum)
    with loopback.serving(tmp_path) as site:
        yield site


def test_the_pinned_checksums_are_those_of_the_real_files(open_from, real_data):
    with loopback.serving(real_data / "multi30k") as (url, _):
        corpus = open_from(url)
        french = open_from(url, source_lang="fr")
    counts = [sum(1 for _ in split(Counter())) for split in (corpus.train, corpus.dev, french.test)]
    assert counts == [29000, 1014, 1000]


def test_pairs_are_stripped_and_composed_and_blank_ones_counted(open_from, site):
    dropped = Counter()
    pairs = list(open_from(site[0]).train(dropped))
    assert pairs == [("A dog.", "Ein Hund."), ("Two cafes.", "Zwei Caf\u00e9s.")]
    assert dropped == {"with a blank side": 1}


def test_any_direction_downloads_only_its_two_languages(open_from, site):
    url, asked = site
    corpus = open_from(url, source_lang="fr", target_lang="de")
    assert next(corpus.test(Counter())) == ("Un chien.", "Ein Hund.")
    assert {name.split(".")[1] for name in asked} == {"fr", "de"}
    assert corpus.fingerprint != open_from(url, source_lang="de", target_lang="fr").fingerprint


def test_a_second_run_needs_no_network(open_from, site):
    first = open_from(site[0])
    with loopback.dead_end("refused") as url:
        assert list(open_from(url).dev(Counter())) == list(first.dev(Counter()))


def test_a_damaged_file_in_the_cache_is_fetched_again(open_from, site, tmp_path):
    url, asked = site
    open_from(url)
    next((tmp_path / "cache").rglob("val.de.gz")).write_bytes(b"damaged")
    asked.clear()
    assert len(list(open_from(url).dev(Counter()))) == 2
    assert set(asked) == {"val.de.gz"}


def test_a_download_that_comes_damaged_is_tried_again(open_from, site, tmp_path, monkeypatch):
    served = tmp_path / "val.de.gz"
    whole = served.read_bytes()
    served.write_bytes(whole[:-5])
    monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: served.write_bytes(whole))
    assert len(list(open_from(site[0]).dev(Counter()))) == 2


def test_a_file_with_the_wrong_checksum_is_refused_and_not_kept(open_from, site, tmp_path):
    (tmp_path / "train.de.gz").write_bytes(b"<html>Please log in</html>")
    with pytest.raises(UserError, match=r"train\.de\.gz .*wrong checksum"):
        open_from(site[0])
    assert not list((tmp_path / "cache").rglob("train.de.gz"))


def test_a_missing_file_is_named(open_from, site, tmp_path):
    (tmp_path / "val.en.gz").unlink()
    with pytest.raises(UserError, match=r"val\.en\.gz .*404"):
        open_from(site[0])


@pytest.mark.parametrize(
    ("kind", "reason"), [("refused", "refused"), ("silent", "no answer"), ("unknown", "not known")]
)
def test_no_network_is_one_line_that_says_how_to_give_local_data(
    open_from, monkeypatch, kind, reason
):
    if kind == "silent":
        monkeypatch.setattr(network, "ANSWER_SECONDS", 0.2)
    with loopback.dead_end(kind) as url, pytest.raises(UserError) as error:
        open_from(url)
    assert error.match(f"^Multi30k could not be fetched .*{reason}.*--train_data=.*$")
