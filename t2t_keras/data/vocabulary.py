"""Text to ids and back: what every kind of vocabulary has in common."""

import abc
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

WORD_START = "\u2581"  # How SentencePiece writes a space.
# Read as a space, so that a sentence stays one line and the marker never shows.
SPACE_LIKE = f"[\r\n{WORD_START}]"

_space_like = re.compile(SPACE_LIKE)
_byte = re.compile(rb"<0x([0-9A-F]{2})>")


def clean(text: str) -> str:
    """The text that is tokenised. Every other character comes back from `decode` as it was."""
    return _space_like.sub(" ", unicodedata.normalize("NFC", text)).strip()


def spell(piece: str) -> bytes:
    """What a piece stands for, which may be a part of a character."""
    written = piece.replace(WORD_START, " ").encode()
    return _byte.sub(lambda byte: bytes.fromhex(byte[1].decode()), written)


# Patterns and their replacements, in the syntax that Python and the export's RE2 share.
Rewrites = tuple[tuple[str, str], ...]


def rewrite(text: str, rewrites: Rewrites) -> str:
    for pattern, replacement in rewrites:
        text = re.sub(pattern, replacement, text)
    return text


class Vocabulary(abc.ABC):
    file_name: str
    model: bytes  # That file's content.
    pieces: list[str]  # As SentencePiece writes them, with WORD_START and bytes such as <0xC3>.
    pad_id: int
    start_id: int
    end_id: int
    banned_ids: list[int]  # Pieces that no translation may hold.
    prefix_ids: tuple[int, ...] = ()  # What an encoder reads before a text.
    before_encoding: Rewrites = ()
    after_decoding: Rewrites = ()

    @abc.abstractmethod
    def __init__(self, model: bytes) -> None: ...

    @abc.abstractmethod
    def encode(self, texts: Iterable[str]) -> list[list[int]]:
        """The pieces of each text, without start or end, on all cores."""

    @abc.abstractmethod
    def decode(self, ids: Sequence[int]) -> str: ...

    def framed(self, ids: Sequence[int]) -> list[int]:
        """A sentence's pieces as the model reads or writes them."""
        return [*self.prefix_ids, *ids, self.end_id]

    @property
    def size(self) -> int:
        return len(self.pieces)


class Vocabularies(NamedTuple):
    source: Vocabulary
    target: Vocabulary

    @property
    def shared(self) -> bool:
        return self.source is self.target

    @property
    def have_same_pieces(self) -> bool:
        return self.source.model == self.target.model
