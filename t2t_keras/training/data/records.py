"""Pairs of ids on disk: written once, and then read in any order without being held in memory.

ids.bin     every sentence's ids and its end piece: source, target, source, target, ...
ends.bin    int64: 0, and then where each sentence ends in ids.bin
counts.json see `Counts`
"""

import dataclasses
import itertools
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from t2t_keras.base.errors import UserError
from t2t_keras.corpus.pairs import Pair
from t2t_keras.vocabulary.vocabulary import Vocabularies, encode_pairs

CHUNK_PAIRS = 10_000


@dataclasses.dataclass(frozen=True)
class Counts:
    dtype: str
    too_long: int
    # Both are indexed by the length of a pair's longer side.
    pairs: list[int]
    target_tokens: list[int]

    @property
    def longest(self) -> int:
        return int(np.flatnonzero(self.pairs)[-1])


class Block(NamedTuple):
    """Some pairs in memory. starts and lengths are [pairs, 2]: the source, then the target."""

    ids: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray


def write_records(
    folder: Path, pairs: Iterable[Pair], vocabularies: Vocabularies, max_length: int
) -> None:
    dtype = "<u2" if max(vocabulary.size for vocabulary in vocabularies) <= 2**16 else "<i4"
    by_length = np.zeros((2, max_length + 1), np.int64)
    too_long = written = 0
    stream = iter(pairs)
    with (folder / "ids.bin").open("wb") as ids_file, (folder / "ends.bin").open("wb") as ends_file:
        ends_file.write(bytes(8))
        while chunk := list(itertools.islice(stream, CHUNK_PAIRS)):
            kept = [ids for ids in encode_pairs(chunk, vocabularies) if _fits(ids, max_length)]
            too_long += len(chunk) - len(kept)
            sentences = list(itertools.chain.from_iterable(kept))
            lengths = np.array([len(sentence) for sentence in sentences], np.int64).reshape(-1, 2)
            ids_file.write(np.fromiter(itertools.chain.from_iterable(sentences), dtype).tobytes())
            ends_file.write((written + lengths.cumsum()).astype("<i8").tobytes())
            written += lengths.sum()
            by_length += count_by_length(lengths, max_length)
    counts = Counts(dtype, too_long, *by_length.tolist())
    (folder / "counts.json").write_text(json.dumps(dataclasses.asdict(counts)))


def count_by_length(lengths: np.ndarray, max_length: int) -> np.ndarray:
    """The `pairs` and `target_tokens` of `Counts`, for lengths [pairs, 2]."""
    counts = np.zeros((2, max_length + 1), np.int64)
    np.add.at(counts[0], lengths.max(1), 1)
    np.add.at(counts[1], lengths.max(1), lengths[:, 1])
    return counts


def _fits(ids: tuple[list[int], ...], max_length: int) -> bool:
    return len(ids[0]) <= max_length and len(ids[1]) <= max_length


class Records:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.counts = Counts(**json.loads((folder / "counts.json").read_text()))

    def __len__(self) -> int:
        return sum(self.counts.pairs)

    def read(self, indices: np.ndarray) -> Block:
        """The pairs with these numbers, in that order."""
        # Sorted, so that a disk reads forwards. Not mapped, which would count as our memory.
        order = np.argsort(indices)
        ends = np.memmap(self.folder / "ends.bin", "<i8", "r")
        bounds = np.array(ends[2 * indices[order, None].astype(np.int64) + np.arange(3)])
        width = np.dtype(self.counts.dtype).itemsize
        raw = bytearray()
        with (self.folder / "ids.bin").open("rb", buffering=0) as file:
            for start, end in (bounds[:, ::2] * width).tolist():
                file.seek(start)
                raw += file.read(end - start)
        lengths = np.diff(bounds)
        starts = lengths.cumsum().reshape(-1, 2) - lengths
        back = np.argsort(order)
        ids = np.frombuffer(raw, self.counts.dtype).astype(np.int32)
        return Block(ids, starts[back], lengths[back])


MOST_PAIRS = 2**31  # In an epoch.


class MixedRecords:
    """An epoch has the first group once, and of each other as many pairs as its weight asks.

    A group without a weight comes once. Pairs are numbered through all groups.
    """

    def __init__(self, groups: Sequence[Sequence[Records]], weights: Sequence[float] = ()) -> None:
        self.parts = [records for group in groups for records in group]
        self.sizes = [sum(map(len, group)) for group in groups]
        asked = [max(1, round(self.sizes[0] * weight / weights[0])) for weight in weights]
        self.taken = asked + self.sizes[len(asked) :]
        if sum(self.taken) > MOST_PAIRS:
            raise UserError(
                f"--train_weights makes an epoch of over {MOST_PAIRS:,} pairs: give closer weights."
            )
        counts = [records.counts for records in self.parts]
        self.counts = Counts(
            counts[0].dtype,
            sum(each.too_long for each in counts),
            np.sum([each.pairs for each in counts], 0).tolist(),
            np.sum([each.target_tokens for each in counts], 0).tolist(),
        )

    def __len__(self) -> int:
        return sum(self.taken)

    def of_epoch(self, epoch: int, seed: int) -> np.ndarray:
        """The numbers of an epoch's pairs, not yet shuffled.

        A group goes on where the last epoch left it, so that all its pairs get their turn.
        """
        if len(self.parts) == 1:  # Stored runs of one set hold their place in this order.
            return np.arange(len(self), dtype=np.uint32)
        numbers, offset = [], 0
        for group, (size, taken) in enumerate(zip(self.sizes, self.taken, strict=True)):
            first_round, start = divmod(epoch * taken, size)
            rounds = range(first_round, first_round + -(-(start + taken) // size))
            orders = [np.random.RandomState([seed, n, group, 1]).permutation(size) for n in rounds]
            numbers.append(
                (offset + np.concatenate(orders)[start : start + taken]).astype(np.uint32)
            )
            offset += size
        return np.concatenate(numbers)

    def read(self, indices: np.ndarray) -> Block:
        """The pairs with these numbers, in that order."""
        starts, lengths = (np.zeros((len(indices), 2), np.int64) for _ in range(2))
        ids, first = np.zeros(0, np.int32), 0
        for records in self.parts:
            is_own = (first <= indices) & (indices < first + len(records))
            block = records.read(indices[is_own] - first)
            starts[is_own], lengths[is_own] = block.starts + len(ids), block.lengths
            ids, first = np.concatenate([ids, block.ids]), first + len(records)
        return Block(ids, starts, lengths)
