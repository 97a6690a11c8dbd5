"""Text to ids and back: what every kind of vocabulary has in common."""

import abc
import copy
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple, Self

import regex

from t2t_keras.text.cleaning import WORD_START, Rewrites

TAG = re.compile(r">>([\w@]+)<<")  # As in >>de<<, which asks for German.
FEW_PIECES = 50  # A script with no more is that of a few names.
LAST_COMMON_CHARACTER = "\u2fff"  # Later ones are too many to remember.
_LARGE_SCRIPT = regex.compile(r"[\p{Han}\p{Hangul}]")


class Vocabulary(abc.ABC):
    file_name: str
    model: bytes  # That file's content.
    pieces: list[str]  # As SentencePiece writes them, with WORD_START and bytes such as <0xC3>.
    pad_id: int
    start_id: int
    end_id: int
    banned_ids: list[int]  # Pieces that no translation may hold.
    unknown_id = -1  # What a model writes for a character that has no piece.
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

    def decode_with_gaps(self, ids: Sequence[int], gap: str) -> str:
        """With `gap` for each unknown piece, which `decode` leaves out."""
        return self.decode(ids)

    def labels(self, text: str) -> list[str]:
        """The pieces of `encode`, for people to read."""
        return [self.pieces[each] for each in self.encode([text])[0]]

    def letter_pieces(self, words: Iterable[str]) -> list[list[int]]:
        """As `encode`, without the pieces that are only a space."""
        encoded = self.encode(words)
        return [[each for each in ids if self.pieces[each] != WORD_START] for ids in encoded]

    def unspellable(self, texts: Iterable[str]) -> list[str]:
        """Each character of these texts that is lost on the way to ids, as often as it comes."""
        return []

    def in_bytes(self, texts: Iterable[str]) -> list[str]:
        """Each character of these texts that has no piece and is spelled in bytes."""
        return []

    def unlearned(self, texts: Iterable[str], learned_in_bytes: str = "") -> list[str]:
        """Each character of these texts that a model with this vocabulary cannot have learned."""
        texts, known = list(texts), self._unlearned_characters
        if len(texts) != 1 or len(texts[0]) != 1 or texts[0] > LAST_COMMON_CHARACTER:
            return self._unlearned(texts, learned_in_bytes)
        if (key := (texts[0], learned_in_bytes)) not in known:
            known[key] = self._unlearned(texts, learned_in_bytes)
        return list(known[key])

    @cached_property
    def _unlearned_characters(self) -> dict[tuple[str, str], list[str]]:
        """Each request of a server asks for its characters one by one."""
        return {}

    def _unlearned(self, texts: list[str], learned_in_bytes: str) -> list[str]:
        rare = (each for each in self.in_bytes(texts) if each not in learned_in_bytes)
        return self.unspellable(texts) + [each for each in rare if not self._is_of_own_script(each)]

    def _is_of_own_script(self, character: str) -> bool:
        """A model for Chinese or Korean learns the rarer part of its script in bytes."""
        if _LARGE_SCRIPT.match(character):
            return self._large_script_pieces > FEW_PIECES
        return character.isascii() and character.isalnum()  # Masks and numbers are made of these.

    @cached_property
    def _large_script_pieces(self) -> int:
        return sum(bool(_LARGE_SCRIPT.search(piece)) for piece in self.pieces)

    def with_prefix(self, text: str) -> Self:
        """The same, with a language tag or the words of a task before every text."""
        return type(self)(self.model).with_longer_prefix(text)

    def with_longer_prefix(self, text: str) -> Self:
        other = copy.copy(self)
        other.prefix_ids = (*self.prefix_ids, *self._ids_of_prefix(text))
        return other

    def _ids_of_prefix(self, text: str) -> list[int]:
        """A tag that has no piece, as in a parent's vocabulary, is spelled out."""
        tag = TAG.fullmatch(text)
        if tag and text in self.pieces:
            return [self.pieces.index(text)]
        return self.encode([f"{tag[1]}:" if tag else text])[0]

    def framed(self, ids: Sequence[int]) -> list[int]:
        """A sentence's pieces as the model reads or writes them."""
        return [*self.prefix_ids, *ids, self.end_id]

    @property
    def size(self) -> int:
        return len(self.pieces)


class Vocabularies(NamedTuple):
    source: Vocabulary
    target: Vocabulary

    @classmethod
    def of(cls, given: Vocabulary | tuple[Vocabulary, Vocabulary]) -> "Vocabularies":
        """The inverse of `one_or_both`."""
        return cls(given, given) if isinstance(given, Vocabulary) else cls(*given)

    @property
    def one_or_both(self) -> "Vocabulary | Vocabularies":
        """As the public API gives them: a shared vocabulary by itself."""
        return self.source if self.shared else self

    @property
    def shared(self) -> bool:
        return self.source is self.target

    @property
    def have_same_pieces(self) -> bool:
        return self.source.model == self.target.model


def encode_pairs(
    pairs: Sequence[tuple[str, str]], vocabularies: Vocabularies
) -> list[tuple[list[int], ...]]:
    """The ids of both sides, each with its end piece."""
    sides = [
        [vocabulary.framed(ids) for ids in vocabulary.encode(pair[side] for pair in pairs)]
        for side, vocabulary in enumerate(vocabularies)
    ]
    return list(zip(*sides, strict=True))
