"""Uploads to --save_to go on beside training, so that a slow or broken store never holds it up."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Iterator

from t2t_keras.storage.remote import Remote, cause_of
from t2t_keras.training.signals import Interrupted

RETRY_SECONDS = 60.0
LAST_PAUSES = (1.0, 5.0)  # In seconds, between the tries once training has ended.

log = logging.getLogger(__name__)


@contextlib.contextmanager
def uploading(remote: Remote | None) -> Iterator[Callable[[], None]]:
    """Yield what to call after each checkpoint. Leaving waits for a last upload."""
    if remote is None:
        yield lambda: None
        return
    uploader = _Uploader(remote)
    uploader.start()
    try:
        yield uploader.wanted.set
    except (Exception, Interrupted):  # But not a second Ctrl-C, which means "stop at once".
        uploader.finish()
        raise
    uploader.finish()


class _Uploader(threading.Thread):
    def __init__(self, remote: Remote) -> None:
        super().__init__(daemon=True)
        self.remote = remote
        self.wanted, self.ending = threading.Event(), threading.Event()

    def run(self) -> None:
        while not self.ending.is_set():
            # The first comes at once, so that a wrong URL shows before hours have gone by.
            is_saved = self._try("Training continues, and the upload is tried again.")
            self.wanted.wait(None if is_saved else RETRY_SECONDS)
            self.wanted.clear()

    def finish(self) -> None:
        self.ending.set()
        self.wanted.set()
        self.join()
        for pause in LAST_PAUSES:
            if self._try("The upload is tried again."):
                return
            time.sleep(pause)
        self._try(f"The run is complete in {self.remote.folder.path}: the same command uploads it.")

    def _try(self, outlook: str) -> bool:
        try:
            self.remote.upload()
        except Exception as error:  # Each store has its own.
            log.warning(f"Could not upload to {self.remote.url} ({cause_of(error)}). {outlook}")
            return False
        return True
