"""Runs a TFDS builder without its chatter and its long wait for a network that is not there."""

import contextlib
import io
import logging
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import filelock
import requests
import tensorflow_datasets as tfds
from tensorflow_datasets.core.download import download_manager, extractor

from t2t_keras.base import files, network
from t2t_keras.base.errors import UserError

log = logging.getLogger(__name__)


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    tfds.display_progress_bar(sys.stderr.isatty())
    with contextlib.ExitStack() as stack:
        stack.enter_context(contextlib.redirect_stdout(io.StringIO()))
        for logger in map(logging.getLogger, ["absl", "tensorflow"]):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.ERROR)
        yield


def prepare(builder: tfds.core.DatasetBuilder, title: str, cache_dir: str) -> None:
    """Download the archives that are neither cached nor in `manual_dir`, and write the records."""
    lock = files.cache_root(cache_dir) / "tfds" / f"{builder.name}.lock"
    lock.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(lock):
        if builder.is_prepared():  # By another process, while we waited.
            builder.info.read_from_directory(builder.data_dir)
            return
        if not _has_archives(builder):
            _require_network(builder, title)
        log.info(f"Downloading and preparing {title}. This is done only once.")
        try:
            builder.download_and_prepare(
                download_config=tfds.download.DownloadConfig(try_download_gcs=False)
            )
        except download_manager.NonMatchingChecksumError as error:
            archive = str(error).partition(", has wrong checksum")[0]
            raise UserError(
                f"{archive} has the wrong checksum for {title}: delete it and try again."
            ) from error
        except (requests.RequestException, tfds.download.DownloadError) as error:
            raise network.fetch_error(title, "its servers", error) from error
        except (AssertionError, ImportError, OSError, extractor.ExtractError) as error:
            # Such as an archive that only a person can download, or a full disk.
            raise UserError(
                f"{title} could not be prepared ({' '.join(str(error).split())}): fix that, "
                "or give local data with --train_data=SOURCE_FILE,TARGET_FILE."
            ) from error


def _has_archives(builder: tfds.core.DatasetBuilder) -> bool:
    """Then it may need no network, and only TFDS knows."""
    downloads = Path(builder.data_dir_root) / "downloads"
    return any(downloads.glob("manual/*")) or any(downloads.glob(f"{builder.name}/*.INFO"))


def _require_network(builder: tfds.core.DatasetBuilder, title: str) -> None:
    """One server that answers is enough, as the list also has those of the set's other configs."""
    by_host = {urlsplit(url).netloc: url for url in builder.url_infos or ()}
    urls = list(by_host.values())
    with ThreadPoolExecutor() as pool:
        checks = [pool.submit(network.check_host, url) for url in urls]
    errors = [error for check in checks if (error := check.exception())]
    if errors and len(errors) == len(urls):
        raise network.fetch_error(title, urls[0], errors[0])
