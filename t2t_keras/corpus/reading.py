"""The pairs of the files that a `*_data` flag names, whatever their format."""

import itertools
import logging
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from unicodedata import normalize

from t2t_keras.config import ReadConfig
from t2t_keras.corpus.lines import sentences_of
from t2t_keras.corpus.locating import Part, locate
from t2t_keras.corpus.pairs import Pair
from t2t_keras.corpus.slips import find_slip
from t2t_keras.corpus.unpacking import DataFile
from t2t_keras.errors import UserError

BLANK_SIDE = "with a blank side"

log = logging.getLogger(__name__)


def read_pairs(data: Sequence[str], config: ReadConfig, dropped: Counter[str]) -> Iterator[Pair]:
    """Stream pairs, stripped and in NFC. What is left out is counted in `dropped` by reason."""
    for part in locate(data, config):
        yield from _read_part(part, config, dropped)


def _read_part(part: Part, config: ReadConfig, dropped: Counter[str]) -> Iterator[Pair]:
    lengths = array("I"), array("I")
    if len(part) == 2:
        sides = _aligned(*part, config.encoding, lengths)
    else:
        raise UserError(f"{part[0]} is one file: give SOURCE_FILE,TARGET_FILE.")
    for source, target in sides:
        source, target = normalize("NFC", source.strip()), normalize("NFC", target.strip())
        lengths[0].append(len(source))
        lengths[1].append(len(target))
        if source and target:
            yield Pair(source, target)
        else:
            dropped[BLANK_SIDE] += 1
    if slip := find_slip(*lengths):
        unit = "line" if len(part) == 2 else "pair"
        names = " and ".join(map(str, part)) if len(part) == 2 else f"The sides of {part[0]}"
        log.warning(
            f"{names} seem to slip out of step near {unit} {slip.line}: from there a translation "
            f"is {abs(slip.shift)} {'below' if slip.shift > 0 else 'above'} its source. "
            "Look for a sentence that is missing or split."
        )


def _aligned(
    source_file: DataFile,
    target_file: DataFile,
    encoding: str,
    lengths: tuple["array[int]", "array[int]"],
) -> Iterator[tuple[str, str]]:
    """The lines side by side. `lengths` are those of the pairs yielded so far."""
    rows = itertools.zip_longest(
        sentences_of(source_file, encoding), sentences_of(target_file, encoding)
    )
    surplus_text = False
    for source, target in rows:
        if source is not None and target is not None:
            yield source, target
        else:
            line = (source or target or "").strip()
            lengths[source is None].append(len(line))
            surplus_text |= bool(line)
    if surplus_text:  # Blank lines at the end of one file shift nothing.
        slip = find_slip(*lengths)
        raise UserError(
            f"{source_file} has {len(lengths[0])} lines but {target_file} has {len(lengths[1])}: "
            "give files with one line for each pair."
            + (f" They seem to slip out of step near line {slip.line}." if slip else "")
        )
