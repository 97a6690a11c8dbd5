"""The vocabulary of T5 and Marian: SentencePiece cuts the text, and a list gives the ids."""

import base64
import copy
import json
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Self

import regex
import sentencepiece

from t2t_keras.text.cleaning import clean, spell
from t2t_keras.vocabulary.sentence_pieces import cut
from t2t_keras.vocabulary.vocabulary import TAG, Vocabulary

LANGUAGE_TAG = re.compile(r">>\w+<<|<2\w*>")  # Marian's and MADLAD-400's.
_SIGN = regex.compile(r"[\p{No}\p{So}\p{Nl}]")
UNUSED = "<unused_{}>"  # A row of the model's table that stands for no text.


class MappedPieces(Vocabulary):
    """Unlike our own, it rewrites text by NFKC, and has one piece for all that it cannot spell."""

    file_name = "pieces.json"

    def __init__(self, model: bytes) -> None:
        settings = self._settings = json.loads(model)
        self.sentencepiece = base64.b64decode(settings["sentencepiece"])
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=self.sentencepiece)
        self.pieces, self.banned_ids = settings["pieces"], settings["banned"]
        self.pad_id, self.start_id = settings["pad"], settings["start"]
        self.end_id, self.unknown_id = settings["end"], settings["unknown"]
        self.prefix_ids = tuple(settings["prefix"])
        self._markers = {*self.banned_ids, self.end_id, self.unknown_id}
        # Without the markers, so that "</s>" in a user's text stays text.
        self.ids = {piece: n for n, piece in enumerate(self.pieces) if n not in self._markers}

    @property
    def model(self) -> bytes:  # type: ignore[override]
        return json.dumps(self._settings | {"prefix": self.prefix_ids}).encode()

    @classmethod
    def of(cls, model: bytes, ids: Mapping[str, int], size: int, pad: int, start: int) -> Self:
        """From SentencePiece's model, the id of each piece, and the rows of the model's table."""
        named = {number: piece for piece, number in ids.items()}
        banned = {n for n in range(size) if n not in named or LANGUAGE_TAG.fullmatch(named[n])}
        settings = {
            "pad": pad,
            "start": start,
            "end": ids["</s>"],
            "unknown": ids["<unk>"],
            "prefix": [],
            "banned": sorted({*banned, pad, start} - {ids["</s>"]}),
            "pieces": [named.get(n, UNUSED.format(n)) for n in range(size)],
            "sentencepiece": base64.b64encode(model).decode(),
        }
        return cls(json.dumps(settings).encode())

    def with_prefix(self, text: str) -> Self:
        """Its file holds the prefix too. All else is shared, as a server may hold hundreds."""
        other = copy.copy(self)
        other.prefix_ids = tuple(self._ids_of_prefix(text))
        return other

    def _ids_of_prefix(self, text: str) -> list[int]:
        """Here a tag that SentencePiece cuts out is the model's token, and not a user's text."""
        if TAG.fullmatch(text):
            return super()._ids_of_prefix(text)
        markers = {self.pieces[each]: each for each in self.banned_ids}
        pieces = self.labels(text)
        return [self.ids.get(each, markers.get(each, self.unknown_id)) for each in pieces]

    @property
    def spellings(self) -> list[bytes]:
        return list(map(self._spelling, range(self.size)))

    def _spelling(self, number: int) -> bytes:
        return b"" if number in self._markers else spell(self.pieces[number])

    def encode(self, texts: Iterable[str]) -> list[list[int]]:
        ids, unknown = self.ids, self.unknown_id
        return [[ids.get(piece, unknown) for piece in row] for row in self._cut(texts)]

    def decode(self, ids: Sequence[int]) -> str:
        return clean(b"".join(map(self._spelling, ids)).decode(errors="replace"))

    def decode_with_gaps(self, ids: Sequence[int], gap: str) -> str:
        spelled = (gap.encode() if n == self.unknown_id else self._spelling(n) for n in ids)
        return clean(b"".join(spelled).decode(errors="ignore"))

    def labels(self, text: str) -> list[str]:
        return self._cut([text])[0]

    def unspellable(self, texts: Iterable[str]) -> list[str]:
        texts = list(texts)
        pieces = (piece for row in self._cut(texts) for piece in row if piece not in self.ids)
        unknown = [character for piece in pieces for character in spell(piece).decode().strip()]
        # NFKC would make m2 of m², and TM of ™.
        signs = (sign for text in texts for sign in _SIGN.findall(text))
        return unknown + [sign for sign in signs if not unicodedata.is_normalized("NFKC", sign)]

    def _cut(self, texts: Iterable[str]) -> list[list[str]]:
        """What it has no piece for stays as it is written."""
        return cut(self._processor, [clean(text) for text in texts], str)
