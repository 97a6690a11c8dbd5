"""Multi30k (Elliott et al. 2016, 2017): image captions in English, German and French."""

import hashlib
import logging

from t2t_keras.base import files, network
from t2t_keras.config.data import ReadConfig
from t2t_keras.corpus.pairs import Corpus, Reader
from t2t_keras.corpus.reading import read_pairs

LANGUAGES = ("en", "de", "fr")
BASE_URL = (
    "https://raw.githubusercontent.com/multi30k/dataset/"
    "a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw"
)
SPLITS = ("train", "val", "test_2016_flickr")
SHA256 = {
    "train": {
        "en": "d79cfa999dd4c51d2cb42499b6796d5a882c3a8a961923c25a898c90f8bbd56f",
        "de": "726e39b2fa9eb9ffb6dc763fb35a179f80fae06ffc5d28b6ace5faa883de28a6",
        "fr": "622e75069e9f4c577425c4f277116ce66e63a2401c0a2312d90073cb12379a3c",
    },
    "val": {
        "en": "14f7d25ddd868909a9213e361768460edcacdd6ab9d1e77b92560dc10c10dc28",
        "de": "f0cba2f995189cf5770f29a8a9a537a3ad3f51657ad873405082ff6863a5e75a",
        "fr": "ca3106f1a72390591d25f6c45cb4cd39dec4cd3f123e099748a3ce5256c160e9",
    },
    "test_2016_flickr": {
        "en": "611d361c6334bc7246101d48097c13cf5c4413c5befc793cc629934359d532d9",
        "de": "9204244e408ccb38d2a55cfcd344df15005fc42a07a6e55ca6c52b6ababb8cc8",
        "fr": "6d326e188d259fb1d04ac19eae3af956559b3a0b93d7635e56c90987c40c8b90",
    },
}
RETRIES = 2

log = logging.getLogger(__name__)


def open_multi30k(source_lang: str, target_lang: str, cache_dir: str) -> Corpus:
    """Downloads the files of the two languages, unless the cache has them."""

    def reader(split: str) -> Reader:
        paths = [_fetch(split, language, cache_dir) for language in (source_lang, target_lang)]
        return lambda dropped: read_pairs([f"{paths[0]},{paths[1]}"], ReadConfig(), dropped)

    checksums = [SHA256[split][side] for split in SPLITS for side in (source_lang, target_lang)]
    fingerprint = hashlib.sha256(" ".join(checksums).encode()).hexdigest()
    name, (train, dev, test) = f"Multi30k ({source_lang}-{target_lang})", map(reader, SPLITS)
    return Corpus(name, fingerprint, train, dev, test, (source_lang, target_lang))


def _fetch(split: str, language: str, cache_dir: str) -> str:
    """pooch checks the cached file, and fetches it if it is missing or damaged."""
    import pooch  # Late, as it loads slowly.

    name, checksum = f"{split}.{language}.gz", SHA256[split][language]
    folder = files.cached(cache_dir, "multi30k", [name, checksum], build=lambda folder: None)
    store = pooch.Pooch(folder, f"{BASE_URL}/", {name: checksum}, retry_if_failed=RETRIES)
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        return store.fetch(name, downloader=_download)
    except OSError as error:
        raise network.fetch_error("Multi30k", store.get_url(name), error) from error
    except ValueError as error:
        reason = ValueError("the download has the wrong checksum")
        raise network.fetch_error("Multi30k", store.get_url(name), reason) from error


def _download(url: str, path: str, store: object) -> None:
    import pooch

    try:
        network.check_host(url)
    except OSError as error:  # As a UserError, which pooch does not retry.
        raise network.fetch_error("Multi30k", url, error) from error
    pooch.HTTPDownloader(timeout=network.STALL_SECONDS)(url, path, store)
    log.info(f"Downloaded Multi30k's {url.rpartition('/')[2]}")
