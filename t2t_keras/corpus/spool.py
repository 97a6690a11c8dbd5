"""A corpus as the cache holds it: its text, and a few numbers a pair for checks and choices."""

import contextlib
import hashlib
import itertools
import json
import logging
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from t2t_keras.base.files import write_json
from t2t_keras.base.progress import with_progress
from t2t_keras.corpus.pairs import Pair, Reader

# Bytes that UTF-8 never uses, so that any text fits on one line with no escaping.
_BETWEEN_SIDES, _LINE_BREAK = b"\xff", b"\xfe"
_COLUMNS = {
    "source_hash": np.uint64,
    "target_hash": np.uint64,
    "source_length": np.uint32,
    "target_length": np.uint32,
}
_PAIRS_AT_ONCE = 500
_WIDE = re.compile("[\u2e80-\u9fff\uac00-\ud7af]")  # Chinese, Japanese and Korean.


def text_hashes(texts: Iterable[str]) -> np.ndarray:
    """64 bits a text, the same on every machine."""
    digests = (hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), "<u8")


@dataclass(frozen=True)
class Spool:
    folder: Path
    count: int
    dropped: Counter[str]  # By the reader.
    warnings: list[str]  # Of the reader, to repeat whenever the spool is used.

    @classmethod
    def load(cls, folder: Path) -> "Spool":
        facts = json.loads((folder / "facts.json").read_text(encoding="utf-8"))
        return cls(folder, facts["count"], Counter(facts["dropped"]), facts["warnings"])

    def column(self, name: str) -> np.ndarray:
        return np.fromfile(self.folder / name, _COLUMNS[name])

    def pair_hashes(self) -> np.ndarray:
        hashes = self.column("source_hash")
        hashes *= np.uint64(0x9E3779B97F4A7C15)  # So that a pair and its reverse differ.
        hashes += self.column("target_hash")
        return hashes

    def pairs(self, wanted: np.ndarray) -> Iterator[Pair]:
        """The pairs at which the mask `wanted` is true, in order."""
        with (self.folder / "text").open("rb", buffering=2**20) as text:
            for line in itertools.compress(text, wanted.tobytes()):
                source, target = line[:-1].replace(_LINE_BREAK, b"\n").split(_BETWEEN_SIDES)
                yield Pair(source.decode(), target.decode())


def write_spool(folder: Path, reader: Reader, title: str, with_text: bool = True) -> None:
    dropped: Counter[str] = Counter()
    count = 0
    with contextlib.ExitStack() as stack:
        warnings = stack.enter_context(_held_warnings())
        files = {
            name: stack.enter_context((folder / name).open("wb")) for name in (*_COLUMNS, "text")
        }
        pairs = with_progress(reader(dropped), title)
        while batch := list(itertools.islice(pairs, _PAIRS_AT_ONCE)):
            count += len(batch)
            for side, texts in zip(Pair._fields, zip(*batch, strict=True), strict=True):
                files[f"{side}_hash"].write(text_hashes(texts).astype(np.uint64).tobytes())
                files[f"{side}_length"].write(_lengths(texts))
            if with_text:
                files["text"].writelines(map(_line, batch))
    write_json(folder / "facts.json", {"count": count, "dropped": dropped, "warnings": warnings})


def _lengths(texts: Sequence[str]) -> "array[int]":
    """A wide character counts as two, or most English-Chinese pairs would look lopsided."""
    return array("I", [len(t) if t.isascii() else len(t) + len(_WIDE.findall(t)) for t in texts])


def _line(pair: Pair) -> bytes:
    both = pair.source.encode() + _BETWEEN_SIDES + pair.target.encode()
    return both.replace(b"\n", _LINE_BREAK) + b"\n"


@contextlib.contextmanager
def _held_warnings() -> Iterator[list[str]]:
    """Collect what the readers warn of. They still say it at once."""
    messages: list[str] = []

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            messages.append(record.getMessage())

    logger, collector = logging.getLogger("t2t_keras"), Collector(logging.WARNING)
    logger.addHandler(collector)
    try:
        yield messages
    finally:
        logger.removeHandler(collector)
