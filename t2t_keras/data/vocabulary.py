"""Text to ids and back, through SentencePiece BPE."""

import io
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import sentencepiece

from t2t_keras.errors import UserError

WORD_START = "\u2581"  # How SentencePiece writes a space.
# Read as a space, so that a sentence stays one line and the marker never shows.
SPACE_LIKE = f"[\r\n{WORD_START}]"
RESERVED_PIECES = 260  # 256 bytes, padding, unknown, start and end.
LEAST_COVERAGE = 0.98  # SentencePiece takes no less.
LEARNED_CHARACTERS = 1000  # Of each sentence: SentencePiece skips much longer ones.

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


class Vocabulary:
    file_name = "sentencepiece.model"
    prefix_ids: tuple[int, ...] = ()  # What an encoder reads before a text.
    before_encoding: Rewrites = ()
    after_decoding: Rewrites = ()

    def __init__(self, model: bytes) -> None:
        self.model = model
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=model)
        self.size: int = self._processor.get_piece_size()
        self.pad_id: int = self._processor.pad_id()
        self.start_id: int = self._processor.bos_id()
        self.end_id: int = self._processor.eos_id()

    def encode(self, texts: Iterable[str]) -> list[list[int]]:
        """The pieces of each text, without start or end, on all cores."""
        cleaned = [rewrite(clean(text), self.before_encoding) for text in texts]
        return self._processor.encode(cleaned, num_threads=os.cpu_count())

    def framed(self, ids: Sequence[int]) -> list[int]:
        """A sentence's pieces as the model reads or writes them."""
        return [*self.prefix_ids, *ids, self.end_id]

    def decode(self, ids: Sequence[int]) -> str:
        text = clean(self._processor.decode([int(piece) for piece in ids]))
        return rewrite(text, self.after_decoding)

    @property
    def pieces(self) -> list[str]:
        return self._processor.id_to_piece(list(range(self.size)))

    @property
    def banned_ids(self) -> list[int]:
        """Pieces that no translation may hold."""
        line_ends = self._processor.piece_to_id(["<0x0A>", "<0x0D>"])
        return [self.pad_id, self.start_id, self._processor.unk_id(), *line_ends]


class Vocabularies(NamedTuple):
    source: Vocabulary
    target: Vocabulary

    @property
    def shared(self) -> bool:
        return self.source is self.target

    @property
    def have_same_pieces(self) -> bool:
        return self.source.model == self.target.model


def learn_vocabulary(sentences: Iterable[str], size: int, whole: Sequence[str] = ()) -> Vocabulary:
    """At most `size` pieces, with one for each of `whole`.

    A character without a piece is spelled in bytes, so none is lost.
    """
    sample = [clean(sentence)[:LEARNED_CHARACTERS] for sentence in sentences]
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sample),
        model_writer=model,
        model_type="bpe",
        vocab_size=size,
        hard_vocab_limit=False,
        byte_fallback=True,
        character_coverage=_coverage(sample, size, RESERVED_PIECES + len(whole)),
        user_defined_symbols=list(whole),
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        pad_id=0,
        unk_id=1,
        bos_id=2,
        eos_id=3,
        minloglevel=2,
    )
    return Vocabulary(model.getvalue())


def _coverage(sample: list[str], size: int, reserved: int) -> float:
    """The share of the text whose characters get a piece: all, if that leaves room for merges."""
    counts: Counter[str] = Counter()
    for sentence in sample:
        counts.update(sentence)
    room = max(size - reserved, 2)
    for characters in (room // 2, room - 2):
        coverage = sum(count for _, count in counts.most_common(characters)) / max(
            counts.total(), 1
        )
        if coverage >= LEAST_COVERAGE:
            return coverage
    raise UserError(
        f"--vocab_size={size} has no room for the corpus's {len(counts):,} characters: "
        f"give {reserved + 2 * len(counts)} or more."
    )
