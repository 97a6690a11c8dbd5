"""Pairs that a model makes of text in one language: distilled, or translated back."""

import hashlib
import itertools
import logging
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from t2t_keras.base.errors import UserError
from t2t_keras.base.files import file_digest
from t2t_keras.base.progress import with_progress
from t2t_keras.corpus.pairs import Corpus, Pair
from t2t_keras.formats.lines import read_sentences
from t2t_keras.training.data.other_models import Helper, as_line, read_rows
from t2t_keras.translation.translator import Translator

CHUNK_LINES = 1024  # They are written together, so a kill loses at most these.

log = logging.getLogger(__name__)


def translated_corpus(
    helper: Helper, files: Sequence[str], unseen: Collection[str], is_back: bool
) -> Corpus:
    """With `is_back`, the lines of `files` are the targets, and else the sources."""
    name = ", ".join(Path(file).name for file in files)
    left_out: Counter[str] = Counter()
    digest, count = hashlib.sha256(), 0
    for line in _lines(files, helper.config.encoding, unseen, left_out):
        digest.update(f"{line}\n".encode())
        count += 1
    if not count:
        raise UserError(f"{name} has no line to translate: give text with one sentence a line.")

    def translate(translator: Translator, path: Path) -> None:
        lines = _lines(files, helper.config.encoding, unseen, Counter())
        _translate_on(translator, lines, count, path, f"Translating {name}")

    path = helper.answers([digest.hexdigest(), helper.config.teacher_beam_size], translate)

    def read(dropped: Counter[str]) -> Iterator[Pair]:
        dropped.update(left_out)
        for row in read_rows(path):
            if row["flags"]:
                dropped[f"flagged ({row['flags'][0]})"] += 1
            else:
                yield Pair(*(row["line"], row["translation"])[:: -1 if is_back else 1])

    source, target = helper.direction[:: -1 if is_back else 1]
    name = f"{name} translated {'back ' * is_back}by {helper.name}"
    return Corpus(
        name, repr((file_digest(path), is_back, left_out)), read, languages=(source, target)
    )


def _lines(
    files: Sequence[str], encoding: str, unseen: Collection[str], left_out: Counter[str]
) -> Iterator[str]:
    seen: set[bytes] = set()
    for file in files:
        for line in filter(None, map(str.strip, read_sentences(file, encoding))):
            key = hashlib.blake2b(line.encode(), digest_size=8).digest()
            if line in unseen:
                left_out["in the dev or test set"] += 1
            elif key in seen:
                left_out["repeated"] += 1
            else:
                seen.add(key)
                yield line


def _translate_on(
    translator: Translator, lines: Iterator[str], count: int, path: Path, title: str
) -> None:
    with path.open("a+b") as file:
        file.seek(0)
        whole = [len(line) for line in file if line.endswith(b"\n")]
        file.truncate(sum(whole))
        log.info(
            f"{title}: {count:,} lines" + f", of which {len(whole):,} are done" * bool(whole) + "."
        )
        rows = _rows(translator, itertools.islice(lines, len(whole), None))
        for row in with_progress(rows, title, count - len(whole), "lines"):
            file.write(row)
            file.flush()


def _rows(translator: Translator, lines: Iterator[str]) -> Iterator[bytes]:
    while chunk := list(itertools.islice(lines, CHUNK_LINES)):
        flags: dict[int, tuple[str, ...]] = {}
        translations = translator.translate(chunk, warn=False, on_flags=flags.__setitem__)
        for number, (line, translation) in enumerate(zip(chunk, translations, strict=True), 1):
            yield as_line(
                {"line": line, "translation": translation, "flags": flags.get(number, ())}
            )
