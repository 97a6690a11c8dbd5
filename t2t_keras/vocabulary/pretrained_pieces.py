"""The vocabularies of BERT and GPT-2. Each is a tokenizer.json of the `tokenizers` package."""

import json
import re
from collections.abc import Iterable, Sequence

from t2t_keras.base.errors import require_extra
from t2t_keras.text.cleaning import WORD_START, clean
from t2t_keras.vocabulary.vocabulary import Vocabulary

# GPT-2 writes a byte as the character of that number, or as one from 256 on if that is blank.
_VISIBLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_BLANK = [byte for byte in range(256) if byte not in _VISIBLE]
_BYTE_OF = {chr(byte): byte for byte in _VISIBLE} | {chr(256 + n): b for n, b in enumerate(_BLANK)}
_CLOSES_WORD = re.compile(r"[.,!?:;)\]…»”]")


class _Tokenizer(Vocabulary):
    def __init__(self, model: bytes) -> None:
        require_extra("pretrained", "tokenizers", "A model with BERT's or GPT-2's vocabulary")
        from tokenizers import Tokenizer

        self.model, self.settings = model, json.loads(model)
        self.ids: dict[str, int] = self.settings["model"]["vocab"]
        self.tokens = [""] * (max(self.ids.values()) + 1)
        for token, number in self.ids.items():
            self.tokens[number] = token
        self._tokenizer = Tokenizer.from_buffer(model)

    def encode(self, texts: Iterable[str]) -> list[list[int]]:
        encodings = self._tokenizer.encode_batch([clean(text) for text in texts], False, False)
        return [encoding.ids for encoding in encodings]


class WordPieces(_Tokenizer):
    """For the source alone, as it loses spaces and rare characters."""

    file_name = "wordpiece.json"

    def __init__(self, model: bytes) -> None:
        super().__init__(model)
        markers = [self.ids[token] for token in ("[PAD]", "[CLS]", "[SEP]")]
        self.pad_id, self.start_id, self.end_id = markers
        self.prefix_ids, self.banned_ids = (self.start_id,), markers[:2]
        self.pieces = [
            token if number in markers else _word_piece(token)
            for number, token in enumerate(self.tokens)
        ]

    def decode(self, ids: Sequence[int]) -> str:
        return clean("".join(self.pieces[piece] for piece in ids if piece != self.end_id))


class BytePieces(_Tokenizer):
    """Byte-level BPE. One piece both starts and ends a text."""

    file_name = "byte_bpe.json"
    END = "<|endoftext|>"

    def __init__(self, model: bytes) -> None:
        super().__init__(model)
        self.start_id = self.end_id = self.ids[self.END]
        self.spellings = [bytes(_BYTE_OF[each] for each in token) for token in self.tokens]
        self.pieces = list(map(_byte_piece, self.spellings))
        self.spellings[self.end_id] = b" "  # Between the parts of a long text.
        self.pad_id = self.spellings.index(b"\0")  # It has no padding, and text has no such byte.
        self.banned_ids = [
            n for n, text in enumerate(self.spellings) if re.search(b"[\0\r\n]", text)
        ]

    def decode(self, ids: Sequence[int]) -> str:
        return clean(b"".join(self.spellings[piece] for piece in ids).decode(errors="replace"))


def _word_piece(token: str) -> str:
    if token.startswith("##"):
        return token[2:]
    # BERT makes a word of each mark. Joined to the last one, "Mr." is seen to end no sentence.
    return token if _CLOSES_WORD.fullmatch(token) else WORD_START + token


def _byte_piece(spelling: bytes) -> str:
    text = spelling.decode(errors="surrogateescape").replace(" ", WORD_START)
    return re.sub("[\udc80-\udcff]", lambda byte: f"<0x{ord(byte[0]) & 0xFF:02X}>", text)
