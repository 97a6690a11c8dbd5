"""The vocabulary that a run learns: SentencePiece BPE."""

import io
import itertools
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import sentencepiece

from t2t_keras.base.errors import UserError
from t2t_keras.text.cleaning import clean, rewrite
from t2t_keras.vocabulary.vocabulary import Vocabulary

RESERVED_PIECES = 260  # 256 bytes, padding, unknown, start and end.
FIRST_TAG = 4  # They follow those four markers.
LEAST_COVERAGE = 0.98  # SentencePiece takes no less.
FEW_TEXTS = 100
LEARNED_CHARACTERS = 1000  # Of each sentence: SentencePiece skips much longer ones.


class SentencePieces(Vocabulary):
    file_name = "sentencepiece.model"

    def __init__(self, model: bytes) -> None:
        self.model = model
        self._processor = processor = sentencepiece.SentencePieceProcessor(model_proto=model)
        self.pieces = processor.id_to_piece(list(range(processor.get_piece_size())))
        self.pad_id, self.start_id = processor.pad_id(), processor.bos_id()
        self.end_id = processor.eos_id()
        line_ends = processor.piece_to_id(["<0x0A>", "<0x0D>"])
        self.banned_ids = [self.pad_id, self.start_id, processor.unk_id(), *line_ends]
        self.banned_ids += itertools.takewhile(processor.is_control, itertools.count(FIRST_TAG))

    def encode(self, texts: Iterable[str]) -> list[list[int]]:
        return cut(self._processor, [rewrite(clean(text), self.before_encoding) for text in texts])

    def decode(self, ids: Sequence[int]) -> str:
        text = clean(self._processor.decode([int(piece) for piece in ids]))
        return rewrite(text, self.after_decoding)

    def in_bytes(self, texts: Iterable[str]) -> list[str]:
        return [each for text in texts for each in clean(text) if each not in self._characters]

    def text_pieces(self) -> dict[str, int]:
        """The id of each character and each merge: all pieces but the markers and the bytes."""
        return {
            piece: number
            for number, piece in enumerate(self.pieces)
            if number >= FIRST_TAG
            and not (self._processor.is_control(number) or self._processor.is_byte(number))
        }

    @cached_property
    def _characters(self) -> set[str]:
        return {" ", *(piece for piece in self.pieces if len(piece) == 1)}


def cut(processor: Any, texts: list[str], out_type: type = int) -> list[list[Any]]:
    """Few texts go one by one, as a list starts threads that cost more than the work."""
    if len(texts) <= FEW_TEXTS:
        return [processor.encode(text, out_type=out_type) for text in texts]
    return processor.encode(texts, out_type=out_type, num_threads=os.cpu_count())


def learn_vocabulary(
    sentences: Iterable[str], size: int, whole: Sequence[str] = (), tags: Sequence[str] = ()
) -> SentencePieces:
    """At most `size` pieces, with one for each of `whole`, and for `tags`, which no text gives.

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
        character_coverage=_coverage(sample, size, RESERVED_PIECES + len(whole) + len(tags)),
        control_symbols=list(tags),
        user_defined_symbols=list(whole),
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        pad_id=0,
        unk_id=1,
        bos_id=2,
        eos_id=3,
        minloglevel=2,
    )
    return SentencePieces(model.getvalue())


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
