"""The vocabulary files of a run or an export. A file's name says its side and its kind."""

from pathlib import Path

from t2t_keras.base.files import atomic
from t2t_keras.storage.formats import DamagedError
from t2t_keras.vocabulary.mapped_pieces import MappedPieces
from t2t_keras.vocabulary.pretrained_pieces import BytePieces, WordPieces
from t2t_keras.vocabulary.sentence_pieces import SentencePieces
from t2t_keras.vocabulary.trees import TreeVocabulary, WordVocabulary
from t2t_keras.vocabulary.vocabulary import Vocabularies, Vocabulary

KINDS = (SentencePieces, WordVocabulary, TreeVocabulary, WordPieces, BytePieces, MappedPieces)
SHARED, SOURCE, TARGET = "", "source.", "target."


def vocabulary_files(folder: Path) -> list[Path]:
    names = (side + kind.file_name for side in (SHARED, SOURCE, TARGET) for kind in KINDS)
    return [folder / name for name in names if (folder / name).exists()]


def write_vocabularies(folder: Path, vocabularies: Vocabularies) -> None:
    for earlier in vocabulary_files(folder):
        earlier.unlink()
    sides = [SHARED] if vocabularies.shared else [SOURCE, TARGET]
    for side, vocabulary in zip(sides, vocabularies, strict=False):
        with atomic(folder / (side + vocabulary.file_name)) as partial:
            partial.write_bytes(vocabulary.model)


def read_vocabularies(folder: Path) -> Vocabularies:
    if any(path.name.startswith((SOURCE, TARGET)) for path in vocabulary_files(folder)):
        return Vocabularies(_read(folder, SOURCE), _read(folder, TARGET))
    shared = _read(folder, SHARED)
    return Vocabularies(shared, shared)


def _read(folder: Path, side: str) -> Vocabulary:
    kind = next((kind for kind in KINDS if (folder / (side + kind.file_name)).exists()), KINDS[0])
    path = folder / (side + kind.file_name)
    try:
        if model := path.read_bytes():
            return kind(model)
    except (FileNotFoundError, RuntimeError, ValueError, KeyError, TypeError):
        pass
    raise DamagedError(path)
