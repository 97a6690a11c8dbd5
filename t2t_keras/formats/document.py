"""What every format gives, and what they share in reading and writing."""

import dataclasses
import enum
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from t2t_keras.base.errors import UserError
from t2t_keras.base.stopping import stop_if_unwanted
from t2t_keras.formats import limits
from t2t_keras.formats.charsets import read_text
from t2t_keras.formats.outline import Outline
from t2t_keras.formats.unpacking import DataFile
from t2t_keras.text.languages import Language
from t2t_keras.text.plurals import Form, forms_for
from t2t_keras.text.segments import Code, Segment, Translated, written

LINE_END = re.compile(r"\r\n|\r|\n")
T = TypeVar("T")
Edit = tuple[int, int, str]  # What takes the place of text[start:end].


class State(enum.Enum):
    EMPTY = "It waits for a translation, as every unit of a file in one language does."
    DRAFT = "It has a translation that is fuzzy, rejected or not yet reviewed."
    TRANSLATED = "It has a finished translation."
    LOCKED = "The file says to leave it as it is, with a translation or without."


class Unit(NamedTuple):
    """A message, a paragraph or one plural form of a message."""

    place: str  # For a person, such as "line 12".
    source: Segment
    target: Segment | None = None  # Only a bilingual file has one.
    state: State = State.EMPTY
    key: str = ""  # With the context, it names a message in every language. Prose has none.
    context: str = ""
    note: str = ""  # For translators.
    plural_form: str = ""  # As the format names it. The forms of a message share its key.
    guessed_from: str = ""  # The earlier source from which msgmerge or lupdate took a draft.
    sense: str = ""  # What tells it from an equal text with another meaning, as msgctxt does.
    is_locked_draft: bool = False  # It is locked, and nobody has reviewed its translation.

    @property
    def is_draft(self) -> bool:
        return self.state is State.DRAFT or self.is_locked_draft

    @property
    def finished(self) -> Segment:
        """Its translation, if that is one to learn from. An approved one is locked too."""
        if not self.target or self.state is State.EMPTY or self.is_draft:
            return []
        is_copy = self.state is State.LOCKED and written(self.target) == written(self.source)
        return [] if is_copy else self.target

    def is_kept(self, translated: Translated) -> bool:
        """Whether the translation is the source, untouched."""
        return translated.segment is self.source


class Document(NamedTuple):
    units: list[Unit]
    # The file with these translations, by the index of their units. Other units stay as they are.
    # It is called several times, so it changes nothing that it holds.
    write: Callable[[Mapping[int, Translated]], bytes]
    is_prose: bool = True  # Its units are paragraphs, and not a program's messages.
    is_bilingual: bool = False  # A translation stands beside its source, and not in its place.
    # All that no translation may change, beside the units' keys. It is compared before saving.
    structure: Callable[[], object] = tuple
    # Whether the format's own tools take the translation that the unit with this index has.
    is_valid: Callable[[int], bool] = lambda index: True
    outline: Callable[[], Outline] | None = None
    left_out: Sequence[tuple[str, str]] = ()  # Text that is no unit: its place, and why.
    needs_locked: bool = False  # No program takes a locked unit from the source's file instead.
    obsolete: Sequence[Unit] = ()  # Translations that the file keeps of messages that have gone.
    read_again: Any = None  # From what `write` gave to a document. `read_document` sets it.

    @property
    def open_units(self) -> dict[int, Unit]:
        """Those that wait for a translation, by their index."""
        return {n: unit for n, unit in enumerate(self.units) if unit.state is State.EMPTY}

    def texts(self) -> Iterator[str]:
        """What there is to translate, without its codes."""
        for unit in self.open_units.values():
            yield from (item for item in unit.source if isinstance(item, str))


def monolingual(
    units: list[Unit], write: Callable[[Sequence[Translated]], bytes], **fields: Any
) -> Document:
    """A file in which translations take the place of their sources. `write` gets one a unit."""

    def write_some(translations: Mapping[int, Translated]) -> bytes:
        return write([translations.get(n, Translated(unit.source)) for n, unit in enumerate(units)])

    return Document(units, write_some, **fields)


@dataclasses.dataclass(frozen=True)
class Source:
    """With no `target_lang`, a file in one language has the plural forms that stand in it."""

    file: DataFile
    encoding: str = ""
    source_lang: str = ""
    target_lang: str = ""

    def text(self, declaration: bytes = b"", legacy_encoding: str = "") -> str:
        pieces, size = [], 0
        for piece in read_text(self.file, self.encoding, declaration, legacy_encoding):
            pieces.append(piece)
            self.check_size(size := size + len(piece))
        return "".join(pieces)

    def check_size(self, size: int) -> None:
        if size > limits.MAX_DOCUMENT_BYTES:
            raise UserError(
                f"{self.file} has over {limits.MAX_DOCUMENT_BYTES >> 20} MB of text: split it."
            )

    def limited(self, units: Iterable[T]) -> list[T]:
        """All of them, or an error as soon as there are too many."""
        listed = []
        for unit in units:
            listed.append(unit)
            self.check_count(len(listed))
        return listed

    def check_count(self, units: int) -> None:
        stop_if_unwanted()
        if units > limits.MAX_UNITS:
            most = f"{limits.MAX_UNITS:,} messages, paragraphs or cells"
            raise UserError(f"{self.file} has over {most}: split it.")

    def encoded(self, text: str) -> bytes:
        """In UTF-8, unless the file has a byte order mark, which stays with its encoding."""
        with self.file.open() as stream:
            start = stream.read(4)
        for encoding in ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"):
            if start.startswith(mark := "\ufeff".encode(encoding)):
                return mark + text.encode(encoding)
        return text.encode()

    def fault(self, place: str, cause_and_fix: str) -> UserError:
        return UserError(f"{self.file}, {place}: {cause_and_fix}.")

    def is_other_target(self, declared: str) -> bool:
        known = Language.of(declared) and Language.of(self.target_lang)
        return (
            bool(known) and Language.of(declared).written != Language.of(self.target_lang).written
        )

    def refuse_other_target(self, declared: str) -> None:
        if self.is_other_target(declared):
            raise UserError(
                f"{self.file} is for {declared}, and the model translates into {self.target_lang}: "
                "give another --target_lang, model or file."
            )

    @property
    def target_tag(self) -> str:
        """As files name a language: de, and not deu or German."""
        language = Language.of(self.target_lang)
        return language.tag if language else ""

    def plural_forms(self, texts: Mapping[str, str], **kind: bool) -> list[Form]:
        """See `forms_for`."""
        return forms_for(texts, self.source_lang, self.target_lang, **kind)


class Lines:
    """The numbers of a text's lines, for places that are asked for in order."""

    def __init__(self, text: str) -> None:
        self.text, self._at, self._number = text, 0, 1

    def place(self, at: int) -> str:
        stop_if_unwanted()
        self._number += self.text.count("\n", self._at, at) - self.text.count("\n", at, self._at)
        self._at = at
        return f"line {self._number}"


def edited(text: str, edits: Iterable[Edit]) -> str:
    pieces, done = [], 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [text[done:start], new]
        done = end
    return "".join([*pieces, text[done:]])


def line_end(text: str) -> str:
    return found[0] if (found := LINE_END.search(text)) else "\n"


def own(segment: Segment) -> Segment:
    """With its codes marked as the document's."""
    for item in segment:
        if isinstance(item, Code) and item.node is None:
            item.node = item.text
    return segment


def has_letters(segment: Segment) -> bool:
    return any(isinstance(item, str) and any(map(str.isalpha, item)) for item in segment)
