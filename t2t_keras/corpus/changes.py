"""How the readers differ from their earlier versions, for a run that began with one of those."""

from collections.abc import Sequence

from t2t_keras.base.errors import UserError
from t2t_keras.config.data import ReadConfig
from t2t_keras.config.tasks import TASKS
from t2t_keras.corpus.locating import locate
from t2t_keras.formats.charsets import read_text
from t2t_keras.formats.registry import bilingual_format
from t2t_keras.formats.unpacking import DataFile

_BY_FORMAT = {
    "po": "plural forms, escapes, languages and encodings in .po files",
    "tmx": "line breaks, the direction of units and encodings in TMX",
    "xliff": "segments, statuses, tracked changes, line breaks and encodings in XLIFF",
}
_ENCODINGS = "legacy encodings other than Windows-1252"


def reading_changes(data: Sequence[str], config: ReadConfig) -> str:
    """A phrase that names what may read differently in these files. Empty if nothing can."""
    changes = {}
    for part in locate(data, config):
        is_bilingual = len(part) == 1 and TASKS[config.task].target_is_text
        kind = bilingual_format(part[0]) if is_bilingual else ""
        may_be_guessed = not config.encoding and kind not in ("xlsx", "parquet")
        if kind in _BY_FORMAT:
            changes[_BY_FORMAT[kind]] = True
        elif may_be_guessed and any(map(_has_other_encoding, part)):
            changes[_ENCODINGS] = True
    return "; ".join(changes)


def _has_other_encoding(file: DataFile) -> bool:
    """Than the two that version 1 knew."""
    today = _first_accents(file, "")
    return all(_first_accents(file, encoding) != today for encoding in ("utf-8", "cp1252"))


def _first_accents(file: DataFile, encoding: str) -> list[str]:
    try:
        piece = next((each for each in read_text(file, encoding) if not each.isascii()), "")
    except UserError:
        return []
    return [each for each in piece if not each.isascii()][:100]
