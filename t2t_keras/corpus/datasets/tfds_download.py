"""Runs a TFDS builder without its chatter, its cloud bucket and its endless wait for a server."""

import contextlib
import io
import logging
import threading
from collections.abc import Iterable, Iterator
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

import filelock
import requests
import tensorflow_datasets as tfds
from tensorflow_datasets.core.download import download_manager, downloader, extractor
from tensorflow_datasets.core.utils import gcs_utils, tqdm_utils

from t2t_keras.base import files, network
from t2t_keras.base.errors import UserError
from t2t_keras.base.progress import SECONDS_BETWEEN_LINES

log = logging.getLogger(__name__)


@contextlib.contextmanager
def quiet_and_off_the_cloud() -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        # TFDS has no public switch for its look at the bucket when a builder is made.
        stack.enter_context(mock.patch.object(gcs_utils, "_is_gcs_disabled", True))
        stack.enter_context(mock.patch.object(tqdm_utils, "_active", False))
        stack.enter_context(contextlib.redirect_stdout(io.StringIO()))
        for logger in map(logging.getLogger, ["absl", "tensorflow"]):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.ERROR)
        yield


def prepare(builder: tfds.core.DatasetBuilder, title: str, cache_dir: str) -> None:
    """Download the archives that are neither cached nor in `manual_dir`, and write the records."""
    lock = files.cache_root(cache_dir) / "tfds" / f"{builder.name}.lock"
    lock.parent.mkdir(parents=True, exist_ok=True)
    downloads = Downloads(title)
    with downloads.watched(), filelock.FileLock(lock):
        if builder.is_prepared():  # By another process, while we waited.
            builder.info.read_from_directory(builder.data_dir)
            return
        try:
            builder.download_and_prepare(
                download_config=tfds.download.DownloadConfig(try_download_gcs=False)
            )
        except download_manager.NonMatchingChecksumError as error:
            archive = str(error).partition(", has wrong checksum")[0]
            raise UserError(
                f"{archive}, has the wrong checksum for {title}: delete it and try again."
            ) from error
        except (AssertionError, ImportError, OSError, extractor.ExtractError) as error:
            # Such as an archive that only a person can download, or a full disk.
            raise UserError(
                f"{title} could not be prepared ({' '.join(str(error).split())}): mend that, "
                "or give local data with --train_data=SOURCE_FILE,TARGET_FILE."
            ) from error


class Downloads:
    """Stands between TFDS and the network, to add time limits and to tell the progress."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.bytes = 0
        self.live_hosts: set[str] = set()
        self.ended = threading.Event()
        self.tfds_open_url = downloader._open_url

    @contextlib.contextmanager
    def watched(self) -> Iterator[None]:
        threading.Thread(target=self._tell_progress, daemon=True).start()
        try:
            with mock.patch.object(downloader, "_open_url", self._open_url):
                yield
        finally:
            self.ended.set()

    def _tell_progress(self) -> None:
        while not self.ended.wait(SECONDS_BETWEEN_LINES):
            log.info(f"Preparing {self.title}, this once: {self.bytes / 1e6:,.0f} MB downloaded")

    @contextlib.contextmanager
    def _open_url(self, url: str, **options: Any) -> Iterator[tuple[Any, Iterator[bytes]]]:
        try:
            if (host := urlsplit(url).netloc) not in self.live_hosts:
                network.check_host(url)
                self.live_hosts.add(host)
            with self.tfds_open_url(url, timeout=network.STALL_SECONDS, **options) as opened:
                response, blocks = opened
                yield response, self._counted(blocks)
        except (requests.RequestException, tfds.download.DownloadError, TimeoutError) as error:
            raise network.fetch_error(self.title, url, error) from error

    def _counted(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        for block in blocks:
            if self.ended.is_set():  # Else Ctrl-C would wait for the download's thread.
                raise InterruptedError
            self.bytes += len(block)
            yield block
