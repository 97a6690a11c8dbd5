"""`--subword_dropout`: a block's pairs in other pieces, made as the block is read."""

import dataclasses
import logging
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from t2t_keras.base.errors import UserError
from t2t_keras.config.training import TrainingConfig
from t2t_keras.training.data.records import Block, Counts, count_by_length
from t2t_keras.vocabulary.dropout import BpeDropout, ranges
from t2t_keras.vocabulary.sentence_pieces import SentencePieces
from t2t_keras.vocabulary.vocabulary import Vocabularies

CHUNK_PAIRS = 2000  # A thread's share, with random numbers of its own.
THREADS = 4

log = logging.getLogger(__name__)


def check_subword_dropout(config: TrainingConfig, vocabularies: Vocabularies) -> None:
    if config.subword_dropout and any(type(each) is not SentencePieces for each in vocabularies):
        raise UserError(
            "--subword_dropout needs a vocabulary that t2t-keras learned for translation, and not "
            "a published model's or a parser's: remove it, or use --token_dropout."
        )


class Resegmenter:
    def __init__(self, vocabularies: Vocabularies, rate: float) -> None:
        self.dropouts = [BpeDropout(each, rate) for each in vocabularies]  # type: ignore[arg-type]
        self.end_ids = [each.end_id for each in vocabularies]

    def __call__(self, block: Block, longest: int, random: np.random.RandomState) -> Block:
        """A pair with a side that would grow past `longest` keeps its usual pieces."""
        chunks = range(0, len(block.lengths), CHUNK_PAIRS)
        seeds = random.randint(2**31, size=len(chunks), dtype=np.int64)
        parts, starts, lengths = [block.ids], [], []
        for side in (0, 1):

            def sample(first: int, seed: int, side: int = side) -> np.ndarray:
                chunk = slice(first, first + CHUNK_PAIRS), side
                ids = block.ids[ranges(block.starts[chunk], block.lengths[chunk])]
                sampled = self.dropouts[side](ids, np.random.RandomState([seed, side]))
                return sampled.astype(np.int32)

            with ThreadPoolExecutor(THREADS) as threads:
                ids = np.concatenate(list(threads.map(sample, chunks, seeds)))
            ends = np.flatnonzero(ids == self.end_ids[side]) + 1
            lengths.append(np.diff(ends, prepend=0))
            starts.append(sum(map(len, parts)) + ends - lengths[side])
            parts.append(ids)
        fits = np.maximum(*lengths)[:, None] <= longest
        return Block(
            np.concatenate(parts),
            np.where(fits, np.stack(starts, 1), block.starts),
            np.where(fits, np.stack(lengths, 1), block.lengths),
        )


def grown_counts(counts: Counts, usual: Block, sampled: Block) -> Counts:
    """The corpus's lengths under subword dropout, as one block shows them."""
    max_length = len(counts.pairs) - 1
    share = len(usual.lengths) / sum(counts.pairs)
    pairs, target_tokens = np.ceil(count_by_length(sampled.lengths, max_length) / share).astype(int)
    # The longest pair may be in another block, and must fit too.
    pairs[counts.longest] += counts.pairs[counts.longest]
    target_tokens[counts.longest] += counts.target_tokens[counts.longest]
    grown = dataclasses.replace(counts, pairs=pairs.tolist(), target_tokens=target_tokens.tolist())
    log.info(
        f"Subword dropout makes sentences {sampled.lengths.sum() / usual.lengths.sum():.2f} times "
        f"as long. A pair that would grow past {grown.longest} tokens keeps its usual ones."
    )
    return grown
