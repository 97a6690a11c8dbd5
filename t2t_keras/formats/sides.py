"""Which of a file's columns, keys or languages is the source, and which the target."""

import logging
from collections.abc import Sequence

from t2t_keras.base.errors import UserError
from t2t_keras.config.data import ReadConfig
from t2t_keras.formats.unpacking import DataFile
from t2t_keras.text.languages import Language, closeness, is_bookkeeping, plain, role_of

SIDES = ("source", "target")

log = logging.getLogger(__name__)


class OtherLanguagesError(UserError):
    """A file is sound, but not in the wanted languages."""


class Sides:
    """Picks sides by the flags. What they leave open, the first file settles for all later ones,
    so that files which list their languages in different orders are read in one direction.
    """

    def __init__(self, config: ReadConfig):
        self.config = config
        self.languages = [config.source_lang, config.target_lang]
        self.columns = [config.source_column.strip(), config.target_column.strip()]
        self.declared: dict[DataFile, tuple[str, str] | None] = {}  # By the header of a catalogue.
        self.languages_by_path: dict[DataFile, str] = {}  # Of catalogues, by their folder or name.
        self._said: set[str] = set()

    def pick(self, place: object, labels: Sequence[str], ordered: bool = True) -> tuple[int, int]:
        """The places of the source and the target among a table's headings or a record's keys."""
        named = [i for i, x in enumerate(labels) if Language.of(x) and not is_bookkeeping(x)]
        chosen = [self._by_flag(place, labels, side, len(named) > 1) for side in (0, 1)]
        # Beside two languages, a column called `source` says where the text came from.
        among = named if len(named) > 1 else range(len(labels))
        for side in (0, 1):
            fitting = [i for i in among if role_of(labels[i]) == side and i not in chosen]
            if chosen[side] is None and len(fitting) == 1:
                chosen[side] = fitting[0]
        free = [i for i in named if i not in chosen]
        if len(free) < chosen.count(None) and (ordered or chosen != [None, None]):
            free = [i for i, x in enumerate(labels) if i not in chosen and not is_bookkeeping(x)]
        if len(free) < chosen.count(None) and chosen != [None, None]:
            lacking = SIDES[chosen.index(None)]
            raise UserError(
                f"{place} has no {lacking} column, only {listed(labels)}: add one, or name it with "
                f"--{lacking}_column."
            )
        if None in chosen and len(free) != chosen.count(None):
            kind = "lang" if len(named) > 2 else "column"
            flags = [f"--{SIDES[side]}_{kind}" for side in (0, 1) if chosen[side] is None]
            raise UserError(
                f"{place} has {listed(labels)}, so the source and the target are unclear: "
                f"give {' and '.join(flags)}."
            )
        source, target = (free.pop(0) if index is None else index for index in chosen)
        self.check_different(place, source, target)
        for side, index in enumerate((source, target)):
            wanted = "" if self.columns[side] else self.languages[side]
            if wanted and index in named and not closeness(wanted, labels[index]):
                raise self.lacks(place, labels, side)
        if source in named and target in named:
            by_order = chosen == [None, None]
            self.settle(place, labels[source], labels[target], is_guess=by_order)
        return source, target

    def settle(self, place: object, source: str, target: str, is_guess: bool = False) -> None:
        """Keep this direction for later files, and say so unless the flags chose it."""
        if all(self.languages) or all(self.columns):
            return
        found = [source.strip(), target.strip()]
        first, second = Language.of(source), Language.of(target)
        if first and second and first.code != second.code:
            found = [first.code, second.code]  # So that de-DE here matches de-AT later.
        self.languages = [given or own for given, own in zip(self.languages, found, strict=True)]
        self.say_once(
            "direction",
            f"{place} is read from {source.strip()} into {target.strip()}: "
            "to change that, give --source_lang and --target_lang.",
            is_guess,
        )

    def find(self, place: object, labels: Sequence[str], side: int) -> int | None:
        """The place of one side's language among `labels`, if it is known and there."""
        wanted = self.languages[side]
        scores = [closeness(wanted, label) if wanted else 0 for label in labels]
        best = [index for index, score in enumerate(scores) if score and score == max(scores)]
        if len(best) > 1:
            rivals = [labels[index] for index in best]
            kind = "lang" if len(set(map(plain, rivals))) > 1 else "column"
            raise UserError(
                f"{place} has {listed(rivals)}, which all match {wanted}: "
                f"choose one with --{SIDES[side]}_{kind}."
            )
        return best[0] if best else None

    def is_reversed(self, place: object, source: str, target: str) -> bool:
        """Whether to swap the sides of a file that declares its own. Either may be unknown."""
        for own in ([source, target], [target, source]):
            pairs = zip(self.languages, own, strict=True)
            if all(not wanted or not label or closeness(wanted, label) for wanted, label in pairs):
                # With one language unknown, the other may still show that the file is reversed.
                turned = zip(self.languages, reversed(own), strict=True)
                if "" in own and any(a and b and closeness(a, b) for a, b in turned):
                    continue
                # Only English goes without saying as the language of a msgid.
                is_unfounded = not self.languages[0] and not closeness("en", self.languages[1])
                if target and own == [target, ""] and is_unfounded:
                    continue
                if source and target:
                    self.settle(place, own[0], own[1])
                elif not self.languages[1] and (language := Language.of(own[1])):
                    self.languages[1] = language.code  # So that the dev set has no other.
                return own != [source, target]
        wanted = " into ".join(language or "any language" for language in self.languages)
        raise OtherLanguagesError(
            f"{place} translates {source or 'its source'} into {target or 'its target'}, not "
            f"{wanted}: leave it out, or change --source_lang and --target_lang."
        )

    def lacks(self, place: object, labels: Sequence[str], side: int) -> UserError:
        return OtherLanguagesError(
            f"{place} has no {self.languages[side]}, only {listed(labels)}: "
            f"give one of those as --{SIDES[side]}_lang."
        )

    def check_different(self, place: object, source: int, target: int) -> None:
        if source == target:
            raise UserError(
                f"Source and target are the same text in {place}: give --source_lang and "
                "--target_lang, or --source_column and --target_column, two different values."
            )

    def say_once(self, topic: str, notice: str, is_warning: bool) -> None:
        if topic not in self._said:
            self._said.add(topic)
            log.log(logging.WARNING if is_warning else logging.INFO, notice)

    def _by_flag(
        self, place: object, labels: Sequence[str], side: int, has_languages: bool
    ) -> int | None:
        if column := self.columns[side]:
            matches = [i for i, label in enumerate(labels) if plain(label) == plain(column)]
            if column.isdecimal() and 1 <= int(column) <= len(labels):
                return int(column) - 1
            if len(matches) == 1:
                return matches[0]
            raise UserError(
                f"--{SIDES[side]}_column={column} does not name one column of {place}: "
                f"give one of {listed(labels)}, or its number from 1."
            )
        index = self.find(place, labels, side)
        if index is None and self.languages[side] and has_languages:
            raise self.lacks(place, labels, side)
        return index


def listed(labels: Sequence[str]) -> str:
    names = [label.strip()[:30] for label in labels if label.strip()]
    return ", ".join(names[:12]) + (", ..." if len(names) > 12 else "") or "no text"
