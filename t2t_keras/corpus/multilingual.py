"""Which direction the given files have, and which of them serve each of `--language_pairs`."""

import dataclasses
import itertools
import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from t2t_keras.base.errors import UserError
from t2t_keras.config.data import DataConfig, ReadConfig
from t2t_keras.config.direction import Direction
from t2t_keras.config.tasks import TASKS
from t2t_keras.corpus.locating import Part, locate
from t2t_keras.corpus.pairs import Pair
from t2t_keras.corpus.reading import read_pairs
from t2t_keras.formats.sides import OtherLanguagesError
from t2t_keras.text.directions import best_directions
from t2t_keras.text.languages import Language, closeness

PROBED_PAIRS = 20

log = logging.getLogger(__name__)


def data_by_direction(
    data: Sequence[str], config: ReadConfig, directions: Sequence[Direction]
) -> dict[Direction, tuple[str, ...]]:
    """For each direction, the values of a data flag that give its pairs."""
    found: dict[Direction, list[str]] = {each: [] for each in directions}
    unused = []
    for part in locate(data, config):
        offered = _aligned(part, directions) if part[1:] else _bilingual(part, config, directions)
        for direction, value in offered.items():
            found[direction].append(value)
        unused += [] if offered else [str(part[0])]
    if unused:
        more = f" and {len(unused) - 1:,} more" if len(unused) > 1 else ""
        log.warning(f"Left out, with no pairs for --language_pairs: {unused[0]}{more}.")
    return {direction: tuple(values) for direction, values in found.items()}


def languages_by_suffix(part: Part) -> Direction | None:
    """Of two aligned files whose names end in languages, as train.en and train.de do."""
    suffixes = [Path(file.name.removesuffix(".txt")).suffix[1:] for file in part]
    is_named = len(set(suffixes)) == 2 and all(map(Language.of, suffixes))
    return Direction(*suffixes) if is_named else None


def languages_of_files(data: DataConfig) -> dict[str, Direction]:
    """Of all aligned files whose names say them."""
    parts = locate(data.train_data + data.dev_data + data.test_data, data)
    named = {",".join(map(str, part)): languages_by_suffix(part) for part in parts}
    return {files: languages for files, languages in named.items() if languages}


def refuse_files_of_other_languages(data: DataConfig) -> None:
    """Two files are read in the order given, unlike the sides of a bilingual file."""
    if data.directions or not TASKS[data.task].target_is_text:
        return
    wanted = data.direction
    for files, named in languages_of_files(data).items():
        if not best_directions([named], wanted):
            can_swap = best_directions([named.reverse], wanted)
            raise UserError(
                f"{files} go from {named[0]} to {named[1]} by their names, but the direction is "
                f"{' to '.join(each or 'any language' for each in wanted)}: "
                f"{'swap the two' if can_swap else 'give other files'}, or give "
                f"--source_lang={named[0]} --target_lang={named[1]}."
            )


def _aligned(part: Part, directions: Sequence[Direction]) -> dict[Direction, str]:
    if not (languages := languages_by_suffix(part)):
        raise UserError(
            f"{' and '.join(map(str, part))} do not name their languages, which --language_pairs "
            "needs: give them suffixes as in train.en and train.de."
        )
    return {
        direction: ",".join(map(str, part[::turn]))
        for direction in directions
        for turn in (-1, 1)
        if all(map(closeness, direction, languages[::turn]))
    }


def _bilingual(
    part: Part, config: ReadConfig, directions: Sequence[Direction]
) -> dict[Direction, str]:
    value, starts = str(part[0]), {}
    for each in directions:
        reading = dataclasses.replace(config, source_lang=each.source, target_lang=each.target)
        if start := _first_pairs(value, reading):
            starts[each] = start
    for one, other in itertools.combinations(starts, 2):
        if starts[one] == starts[other] and not all(map(closeness, one, other)):
            raise UserError(
                f"{value} reads the same for {one.name} and {other.name}, so it does not "
                "name its languages: give it a header that names them, such as en and de."
            )
    return dict.fromkeys(starts, value)


def _first_pairs(value: str, reading: ReadConfig) -> list[Pair]:
    try:
        return list(itertools.islice(read_pairs([value], reading, Counter()), PROBED_PAIRS))
    except OtherLanguagesError:
        return []
