import gzip
import hashlib
import io
import socket
import subprocess
import sys
import tarfile
import threading
from collections import Counter

import pytest
from tensorflow_datasets.core.download import checksums
from tensorflow_datasets.core.utils import gcs_utils
from tensorflow_datasets.translate import wmt, wmt14

from t2t_keras.base import network
from t2t_keras.base.errors import UserError
from t2t_keras.config.data import DataConfig
from t2t_keras.corpus.datasets.by_name import open_dataset
from tests.corpus import loopback

GERMAN_PARTS = ["europarl_v7", "commoncrawl", "newscommentary_v9"]
FRENCH_PARTS = [*GERMAN_PARTS, "multiun", "gigafren"]
TEST_PARTS = ["newstest2013", "newstest2014"]


@pytest.fixture(autouse=True)
def hosts_asked(monkeypatch, tmp_path):
    def no_bucket(path):
        pytest.fail(f"looked at {path}")

    monkeypatch.setenv("TFDS_DATA_DIR", str(tmp_path / "tfds"))
    monkeypatch.setattr(gcs_utils, "exists", no_bucket)
    return loopback.forbid_other_hosts(monkeypatch)


def open_wmt(config="de-en", **options):
    return open_dataset(DataConfig(dataset=f"tfds:wmt14_translate/{config}", **options))


def sentences(part, language):
    return [f"{part} {language} {number} caf\u00e9" for number in range(3)]


def expected(parts, source, target):
    rows = (zip(sentences(part, source), sentences(part, target), strict=True) for part in parts)
    return sorted(pair for row in rows for pair in row)


def file_content(part, language, name):
    lines = [line.replace("\u00e9", "e\u0301") + " " for line in sentences(part, language)]
    if part == "commoncrawl":
        lines.append(" " if language == "en" else "Nothing on the other side")
    if name.endswith(".sgm"):
        lines = [f'<seg id="{number}">{line}</seg>' for number, line in enumerate(lines)]
    content = "".join(f"{line}\n" for line in lines).encode()
    return gzip.compress(content) if name.endswith(".gz") else content


def make_archives(monkeypatch, folder, language="de"):
    """Small archives laid out as WMT's, whose checksums the real builder is told to expect."""
    members = {}
    for part in (FRENCH_PARTS if language == "fr" else GERMAN_PARTS) + TEST_PARTS:
        subset = wmt.DATASET_MAP[part]
        for side, name in zip((language, "en"), subset.get_path(language), strict=True):
            url = subset.get_url(language)[0]
            members.setdefault(url, {})[name] = file_content(part, side, name)
    folder.mkdir(parents=True)
    infos = {}
    for url, contents in members.items():
        path = folder / url.rpartition("/")[2]
        with tarfile.open(path, "w" if path.suffix == ".tar" else "w:gz") as archive:
            for name, content in contents.items():
                member = tarfile.TarInfo(name)
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        infos[url] = checksums.UrlInfo(path.stat().st_size, digest, path.name)
    monkeypatch.setattr(wmt14.Wmt14Translate, "url_infos", infos)


def download_from(monkeypatch, address):
    unknown = checksums.UrlInfo(1, "0" * 64, "dev.tgz")
    monkeypatch.setattr(wmt14.Wmt14Translate, "url_infos", {f"{address}/dev.tgz": unknown})
    for part in FRENCH_PARTS + TEST_PARTS:
        subset = wmt.DATASET_MAP[part]
        monkeypatch.setattr(subset, "_urls", [f"{address}/{subset._urls[0].rpartition('/')[2]}"])


@pytest.fixture
def manual_dir(tmp_path):
    return tmp_path / "tfds" / "downloads" / "manual"


@pytest.mark.parametrize(("language", "parts"), [("de", GERMAN_PARTS), ("fr", FRENCH_PARTS)])
def test_wmt14_from_manual_dir_has_newstest2013_as_dev_and_2014_as_test(
    monkeypatch, manual_dir, hosts_asked, capsys, language, parts
):
    make_archives(monkeypatch, manual_dir, language)
    capsys.readouterr()
    corpus = open_wmt(f"{language}-en", source_lang="en", target_lang=language)
    dropped = Counter()
    assert sorted(corpus.train(dropped)) == expected(parts, "en", language)
    assert dropped == {"with a blank side": 1}
    assert sorted(corpus.dev(dropped)) == expected(["newstest2013"], "en", language)
    assert sorted(corpus.test(dropped)) == expected(["newstest2014"], "en", language)
    assert capsys.readouterr() == ("", "")
    assert not hosts_asked


def test_wmt14_is_downloaded_once_for_both_directions(monkeypatch, tmp_path):
    monkeypatch.delenv("TFDS_DATA_DIR")
    cache_dir = str(tmp_path / "cache")
    with loopback.serving(tmp_path / "site") as (address, _):
        download_from(monkeypatch, address)
        make_archives(monkeypatch, tmp_path / "site")
        first = open_wmt(cache_dir=cache_dir)
    again, reverse = open_wmt(cache_dir=cache_dir), open_wmt(cache_dir=cache_dir, source_lang="en")
    assert sorted(first.train(Counter())) == expected(GERMAN_PARTS, "de", "en")
    assert [pair[::-1] for pair in reverse.train(Counter())] == list(again.train(Counter()))
    assert first.fingerprint == again.fingerprint != reverse.fingerprint
    assert (tmp_path / "cache" / "tfds" / "wmt14_translate").is_dir()


def test_preparing_and_reading_leave_the_devices_open_to_a_strategy(manual_dir, pytestconfig):
    script = f"""
import collections, pathlib, pytest, tensorflow as tf
from tests.corpus import loopback, test_tfds
loopback.forbid_other_hosts(pytest.MonkeyPatch())
test_tfds.make_archives(pytest.MonkeyPatch(), pathlib.Path({str(manual_dir)!r}))
list(test_tfds.open_wmt().train(collections.Counter()))
cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=pytestconfig.rootpath)


def test_an_archive_with_the_wrong_checksum_is_named(monkeypatch, manual_dir):
    make_archives(monkeypatch, manual_dir)
    (manual_dir / "dev.tgz").write_bytes(b"cut short")
    with pytest.raises(UserError, match=r"^.*manual/dev\.tgz.* wrong checksum.*$"):
        open_wmt()


def test_damaged_records_are_named(monkeypatch, manual_dir, tmp_path):
    make_archives(monkeypatch, manual_dir)
    corpus = open_wmt()
    path = next((tmp_path / "tfds").rglob("*-train.tfrecord*"))
    path.write_bytes(path.read_bytes().replace(b"europarl", b"EUROPARL"))
    with pytest.raises(UserError, match=f"{path.name} is damaged"):
        list(corpus.train(Counter()))


def assert_not_fetched(reason, capsys):
    with pytest.raises(UserError) as error:
        open_wmt(source_lang="en", target_lang="de")
    assert error.match(f"^WMT14 could not be fetched .*{reason}.*--train_data=.*$")
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("kind", "reason"), [("refused", "refused"), ("silent", "no answer"), ("unknown", "not known")]
)
def test_no_network_is_one_line_that_says_how_to_give_local_data(monkeypatch, capsys, kind, reason):
    if kind == "silent":
        monkeypatch.setattr(network, "ANSWER_SECONDS", 0.3)
    with loopback.dead_end(kind) as address:
        download_from(monkeypatch, address)
        assert_not_fetched(reason, capsys)


def test_a_name_lookup_that_hangs_is_given_up(monkeypatch, capsys):
    over = threading.Event()

    def hang(*arguments, **options):
        over.wait()
        raise socket.gaierror

    download_from(monkeypatch, "http://nowhere.invalid")
    monkeypatch.setattr(network, "ANSWER_SECONDS", 0.2)
    monkeypatch.setattr(socket, "getaddrinfo", hang)
    try:
        assert_not_fetched("no answer", capsys)
    finally:
        over.set()


@pytest.mark.parametrize("status", [404, 503])
def test_an_error_from_the_server_is_one_line(monkeypatch, tmp_path, capsys, status):
    with loopback.serving(tmp_path, status) as (address, _):
        download_from(monkeypatch, address)
        assert_not_fetched(status, capsys)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("wmt14_translat/de-en", {}, "did you mean wmt14_translate"),
        ("", {}, "not in TensorFlow Datasets"),
        ("huggingface:wmt14/de-en", {}, "not in TensorFlow Datasets"),
        ("wmt14_translate/en-de", {}, "de-en, fr-en.*--source_lang"),
        ("wmt14_translate", {}, "needs a config"),
        ("mnist", {}, "not a translation data set"),
        ("mnist/de-en", {}, "takes no config"),
        ("wmt_translate", {}, "cannot open wmt_translate"),
        ("wmt14_translate/de-en", {"target_lang": "fr"}, "no --target_lang=fr: .* de, en"),
    ],
)
def test_a_wrong_name_is_one_line_before_any_download(name, options, message, hosts_asked):
    with pytest.raises(UserError, match=message) as error:
        open_dataset(DataConfig(dataset=f"tfds:{name}", **options))
    assert "\n" not in str(error.value)
    assert not hosts_asked
