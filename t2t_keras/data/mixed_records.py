"""The records of several sets as one, in a given ratio."""

from collections.abc import Sequence

import numpy as np

from t2t_keras.data.records import Block, Counts, Records
from t2t_keras.errors import UserError

MOST_PAIRS = 2**31  # In an epoch.


class MixedRecords:
    """An epoch has the first group once, and of each other as many pairs as its weight asks.

    A group without a weight comes once. Pairs are numbered through all groups.
    """

    def __init__(self, groups: Sequence[Sequence[Records]], weights: Sequence[float]) -> None:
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
        """A group goes on where the last epoch left it, so that all its pairs get their turn."""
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
