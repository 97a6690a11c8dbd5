"""A glossary or a memory, from files or from pairs that a program holds."""

import itertools
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from t2t_keras.base.errors import UserError
from t2t_keras.base.files import cached
from t2t_keras.base.progress import with_progress
from t2t_keras.config.data import ReadConfig
from t2t_keras.config.direction import Direction
from t2t_keras.corpus.locating import locate
from t2t_keras.corpus.pairs import Message
from t2t_keras.corpus.reading import fingerprint, read_messages
from t2t_keras.formats import tbx
from t2t_keras.formats.document import Unit
from t2t_keras.formats.sides import Sides
from t2t_keras.formats.unpacking import DataFile
from t2t_keras.text.glossary import Glossary
from t2t_keras.text.segments import written
from t2t_keras.translation import memory_index
from t2t_keras.translation.memory import Memory
from t2t_keras.translation.memory_index import Index

# A smaller memory is indexed in a moment, and a catalogue that is edited daily leaves no copies.
SMALLEST_CACHED_BYTES = 2**20

File = str | os.PathLike[str]
Pairs = File | Sequence[File] | Mapping[str, str] | Iterable[tuple[str, str]]


def as_glossary(given: Pairs | Glossary | None, direction: Direction) -> Glossary | None:
    if isinstance(given, Glossary):
        return given
    pairs: Any = [pair for name in _names(given) for pair in read_terms(name, direction)] or given
    return Glossary(pairs, *direction) if given else None


def read_terms(name: str, direction: Direction) -> list[tuple[str, str]]:
    return [(each.source, each.target) for each in _read("glossary", name, direction)]


def as_memory(given: Pairs | Memory | None, direction: Direction) -> Memory | None:
    if isinstance(given, Memory):
        return given
    if names := _names(given):
        return Memory([x for name in names for x in read_indices(name, direction)], direction)
    pairs: Any = given
    return Memory.of(pairs, direction) if given else None


def reviewed(units: Iterable[Unit]) -> Iterator[Message]:
    """A catalogue's finished translations. The machine's are drafts until they are approved."""
    for unit in units:
        if unit.finished:
            texts = written(unit.source), written(unit.finished)
            yield Message(*texts, unit.sense, unit.key, unit.plural_form)


def files_of(*aids: object) -> Iterator[Path]:
    """Those that these glossaries and memories are read from."""
    for name in (name for given in aids for name in _names(given)):
        yield from (file.path for part in locate([name], ReadConfig()) for file in part)


def read_indices(name: str, direction: Direction) -> list[Index]:
    def build(folder: Path | None = None) -> Index:
        messages = with_progress(_read("memory", name, direction), "Indexing", None, "pairs")
        return Index.build(messages, direction, folder)

    if sum(path.stat().st_size for path in set(files_of(name))) < SMALLEST_CACHED_BYTES:
        return [build()]
    key = memory_index.VERSION, fingerprint([name], _config(direction))
    return [Index.open(cached("", "memories", key, build))]


def _read(flag: str, name: str, direction: Direction) -> Iterator[Message]:
    file, config = DataFile(Path(name).expanduser()), _config(direction)
    messages = read_messages([name], config, Counter())
    if file.suffix == ".tbx":
        messages = itertools.starmap(Message, tbx.read(file, Sides(config)))
    if not (first := next(messages, None)):
        raise UserError(
            f"--{flag}={name} has no pairs from {direction.source or 'its source'} into "
            f"{direction.target or 'its target'}: give another file."
        )
    return itertools.chain([first], messages)


def _config(direction: Direction) -> ReadConfig:
    return ReadConfig(source_lang=direction.source, target_lang=direction.target)


def _names(given: object) -> list[str]:
    listed = given if isinstance(given, list | tuple) else [given]
    return [os.fspath(each) for each in listed if each and isinstance(each, str | os.PathLike)]
