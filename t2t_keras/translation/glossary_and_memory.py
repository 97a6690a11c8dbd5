"""A glossary or a memory, from files or from pairs that a program holds."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from t2t_keras.base.errors import UserError
from t2t_keras.config.data import ReadConfig
from t2t_keras.corpus.locating import locate
from t2t_keras.corpus.reading import read_pairs
from t2t_keras.formats import tbx
from t2t_keras.formats.sides import Sides
from t2t_keras.formats.unpacking import DataFile
from t2t_keras.storage.trained import ModelInfo
from t2t_keras.text.glossary import Glossary
from t2t_keras.text.memory import Memory

File = str | os.PathLike[str]
Pairs = File | Sequence[File] | Mapping[str, str] | Iterable[tuple[str, str]]


def as_glossary(given: Pairs | Glossary | None, info: ModelInfo) -> Glossary | None:
    if isinstance(given, Glossary):
        return given
    languages = info.source_lang, info.target_lang
    return Glossary(_pairs("glossary", given, info), *languages) if given else None


def as_memory(given: Pairs | Memory | None, info: ModelInfo) -> Memory | None:
    if isinstance(given, Memory):
        return given
    return Memory(_pairs("memory", given, info)) if given else None


def read_aid(flag: str, name: str, source_lang: str, target_lang: str) -> list[tuple[str, str]]:

    config = ReadConfig(source_lang=source_lang, target_lang=target_lang)
    file = DataFile(Path(name).expanduser())
    is_tbx = file.suffix == ".tbx"
    pairs = list(tbx.read(file, Sides(config)) if is_tbx else read_pairs([name], config, Counter()))
    if not pairs:
        raise UserError(
            f"--{flag}={name} has no pairs from {source_lang or 'its source'} into "
            f"{target_lang or 'its target'}: give another file."
        )
    return pairs


def files_of(*aids: object) -> Iterator[Path]:
    """Those that these glossaries and memories are read from."""
    for name in (name for given in aids for name in _names(given)):
        yield from (file.path for part in locate([name], ReadConfig()) for file in part)


def _names(given: object) -> list[str]:
    listed = given if isinstance(given, list | tuple) else [given]
    return [os.fspath(each) for each in listed if each and isinstance(each, str | os.PathLike)]


def _pairs(flag: str, given: Any, info: ModelInfo) -> Any:
    files = (read_aid(flag, name, info.source_lang, info.target_lang) for name in _names(given))
    return [pair for pairs in files for pair in pairs] or given
