"""What one file needs in one language. There is a kind of plan for each kind of file."""

import abc
import codecs
import contextlib
import enum
from collections.abc import Mapping
from typing import NamedTuple

from t2t_keras.base.errors import UserError
from t2t_keras.formats.document import Document, Unit
from t2t_keras.formats.outline import Outline
from t2t_keras.sync.jobs import Job
from t2t_keras.sync.lock import Author, Record
from t2t_keras.sync.reuse import Known, Matches
from t2t_keras.text.segments import Segment, Translated, written

_BYTE_ORDER_MARKS = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE


class Need(enum.Enum):
    MISSING = "missing"
    CHANGED = "out of date, to be translated again"
    GONE = "out of date, to be removed as its source has gone"
    LAYOUT = "out of date in its order, or in the text between its paragraphs"
    RENAMED = "out of date, to be renamed as its source was"
    # A run leaves these to a person.
    LEFT_OUT = "missing, as its translation could not be written into the file: add it by hand"
    OUTDATED = "out of date, as the source of a person's translation changed"
    ORPHAN = "out of date, as the source of a person's translation has gone"
    CONFLICT = "out of date, as a person and the source both changed this line"
    UNMATCHED = "left alone, as its paragraphs do not match its source's: make them match"
    ABANDONED = "out of date, as its source file has gone: delete it"

    @property
    def is_for_a_person(self) -> bool:
        return self not in (Need.MISSING, Need.CHANGED, Need.GONE, Need.LAYOUT, Need.RENAMED)


class Finding(NamedTuple):
    need: Need
    place: str = ""  # In the file, or nothing for all of it.


class Draft(NamedTuple):
    translated: Translated
    author: Author = Author.MACHINE


class Unreviewed(NamedTuple):
    """A text of the machine's that is up to date."""

    unit: int  # Its source, by its index in the document.
    place: str  # In the target.
    text: str


class Outcome(NamedTuple):
    data: bytes | None  # None while there is no file.
    records: list[Record]
    written: set[int]  # The units whose drafts are in it.


class Plan(abc.ABC):
    document: Document  # Whose units are translated.

    def __init__(self, job: Job, data: bytes | None) -> None:
        self.job, self.data = job, data  # The target as it was read.
        self.records: list[Record] = []  # Of the target as it is.
        self.wanted: list[int] = []  # The units to translate.
        self.findings: list[Finding] = []
        self.known: list[Known] = []
        self.pairs: list[tuple[Unit, Segment]] = []  # People's translations, for the memory.
        self.unreviewed: list[Unreviewed] = []
        self.sources: set[str] = set()  # The digests of all that there is to translate.
        self.texts: set[str] = set()  # And of all that the target has.
        self.kept = 0
        self.copied = 0  # Units that `reuse` takes as they are written, with no draft.

    @property
    def has_work(self) -> bool:
        return not all(finding.need.is_for_a_person for finding in self.findings)

    @abc.abstractmethod
    def outcome(self, drafts: Mapping[int, Draft]) -> Outcome:
        """The target with these drafts, which may be only some of those that are wanted."""

    @abc.abstractmethod
    def approved(self) -> Outcome:
        """The target with every translation as a person's, but for machine text out of date."""

    def reuse(self, matches: Matches) -> dict[int, Draft]:
        found = ((index, matches.of_unit(self.document.units[index])) for index in self.wanted)
        return {
            index: Draft(Translated(reused.target), reused.author)
            for index, reused in found
            if reused
        }

    def kept_after(self, outcome: Outcome) -> int:
        return self.kept + self.copied + len(outcome.written)

    def encoded(self, text: str, old_text: str) -> bytes:
        """As the target is encoded."""
        assert self.data is not None
        if self.data.startswith(_BYTE_ORDER_MARKS) or _is_utf8(self.data):
            return self.job.encoded(text, self.data)
        # Java's .properties are often so, and a person's lines keep their bytes.
        with contextlib.suppress(UnicodeEncodeError):
            if old_text.encode("cp1252") == self.data:
                return text.encode("cp1252")
        raise UserError(f"{self.job.target} cannot be updated in its encoding: save it as UTF-8.")

    def not_as_meant(self) -> UserError:
        return UserError(
            f"{self.job.target} is left alone, as it cannot be edited safely: give it the layout "
            f"of {self.job.source}, or make by hand the changes that --check lists."
        )


def _is_utf8(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data


def outline_of(document: Document) -> Outline:
    assert document.outline
    return document.outline()


def label_of(unit: Unit) -> str:
    """For a person to search for."""
    is_name = len(unit.key.split()) == 1  # Long names differ at their ends, so they stay whole.
    label = f'"{unit.key.strip()}"' if is_name else quoted(unit.key or written(unit.source))
    return f"{label} ({unit.plural_form})" if unit.plural_form else label


def quoted(text: str) -> str:
    words = " ".join(text.split())
    return f'"{words}"' if len(words) <= 50 else f'"{words[:47]}..."'
