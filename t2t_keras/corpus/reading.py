"""The pairs of the files that a `*_data` flag names, whatever their format."""

import logging
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import fields
from unicodedata import normalize

from t2t_keras.base.files import file_digest
from t2t_keras.config.data import ReadConfig
from t2t_keras.config.tasks import TASKS
from t2t_keras.corpus.catalogues import leave_out_other_languages
from t2t_keras.corpus.locating import Part, locate
from t2t_keras.corpus.pairs import Message, Pair
from t2t_keras.formats import aligned, keyed
from t2t_keras.formats.misalignment import Slip, find_slip
from t2t_keras.formats.registry import pairs_of
from t2t_keras.formats.sides import Sides
from t2t_keras.formats.trees import read_treebank

# For each task, what reads a file in place of the reader of the file's own format.
OWN_READERS = {"translation": None, "parsing": read_treebank}

log = logging.getLogger(__name__)


def read_pairs(
    data: Sequence[str], config: ReadConfig, dropped: Counter[str], sides: Sides | None = None
) -> Iterator[Pair]:
    """Stream pairs, stripped and in NFC. What is left out is counted in `dropped` by reason.

    Calls that share `sides` read their files in one direction.
    """
    return (Pair(*each[:2]) for each in read_messages(data, config, dropped, sides))


def read_messages(
    data: Sequence[str], config: ReadConfig, dropped: Counter[str], sides: Sides | None = None
) -> Iterator[Message]:
    sides = sides or Sides(config)
    for part in _parts(data, sides, dropped):
        yield from _read_part(part, sides, dropped)


def fingerprint(data: Sequence[str], config: ReadConfig) -> str:
    """Quick to get, and it changes whenever the pairs may have."""
    parts = locate(data, config)
    digests = {path: file_digest(path) for path in {file.path for part in parts for file in part}}
    # Paths count too, since a suffix picks the reader and the stored warnings name the files.
    contents = [[(str(file), digests[file.path]) for file in part] for part in parts]
    return repr((contents, [getattr(config, option.name) for option in fields(ReadConfig)]))


def count_by_file(data: Sequence[str], sides: Sides) -> list[int]:
    """How many of the pairs of `read_pairs` each file gives."""
    parts = _parts(data, sides, Counter())
    return [sum(1 for _ in _read_part(part, sides, Counter())) for part in parts]


def sides_of(data: Sequence[str], config: ReadConfig) -> Sides:
    """The direction that the first bilingual file of `data` takes, for other splits to follow."""
    sides = Sides(config)
    for part in _parts(data, sides, Counter()):
        if len(part) == 1 and next(_read_part(part, sides, Counter()), None):
            break
    return sides


def _parts(data: Sequence[str], sides: Sides, dropped: Counter[str]) -> list[Part]:
    parts = locate(data, sides.config)
    if not TASKS[sides.config.task].target_is_text:
        return parts
    return leave_out_other_languages(parts, sides, dropped)


def _read_part(part: Part, sides: Sides, dropped: Counter[str]) -> Iterator[Message]:
    for file in part:
        file.refuse_bomb()
    lengths = source_lengths, target_lengths = array("I"), array("I")
    task = TASKS[sides.config.task]
    stored: Iterator[tuple[str, ...]]
    if read := OWN_READERS[sides.config.task]:
        stored = (pair for file in part for pair in read(file, sides.config.encoding))
    elif len(part) == 2 and keyed.are_keyed(*part, sides.config.encoding):
        stored = keyed.read(*part, sides.config.encoding, dropped)
    elif len(part) == 2:
        stored = aligned.read(*part, sides.config.encoding, lengths)
    else:
        stored = pairs_of(part[0], sides, dropped)
    for source, target, *names in stored:
        source, target = normalize("NFC", source.strip()), normalize("NFC", target.strip())
        source_lengths.append(len(source))
        target_lengths.append(len(target))
        if source and target:
            yield Message(source, target, *names)
        else:
            dropped["with a blank side"] += 1
    if task.target_is_text and (slip := find_slip(*lengths)):
        log.warning(_describe_slip(part, slip))


def _describe_slip(part: Part, slip: Slip) -> str:
    unit = "line" if len(part) == 2 else "pair"
    names = " and ".join(map(str, part)) if len(part) == 2 else f"The sides of {part[0]}"
    distance = f"{abs(slip.shift)} {unit}{'s' * (abs(slip.shift) > 1)}"
    return (
        f"{names} seem to be misaligned from about {unit} {slip.line}: a translation is then "
        f"{distance} {'below' if slip.shift > 0 else 'above'} its source. "
        "Look for a sentence that is missing or split."
    )
