"""Batches for the peers: sorted by length and made beforehand, so that they waste little."""

import random
from collections.abc import Iterator, Sequence

Ids = list[int]
Batch = dict[str, list[Ids]]


def sample_batches(
    pairs: Sequence[tuple[Ids, Ids]], batch_tokens: int, count: int, pad_id: int, start_id: int
) -> list[Batch]:
    """`count` batches, spread evenly from the shortest sentences to the longest, and shuffled.

    Few enough that a warm-up can meet each shape. Both sides of a pair hold their end piece.
    """
    groups = list(_groups(sorted(pairs, key=_order), batch_tokens))
    chosen = [groups[int((number + 0.5) * len(groups) / count)] for number in range(count)]
    random.Random(0).shuffle(chosen)
    return [
        {
            "source": _padded([source for source, _ in group], pad_id),
            "target": _padded([[start_id, *target[:-1]] for _, target in group], pad_id),
            "labels": _padded([target for _, target in group], pad_id),
        }
        for group in chosen
    ]


def padding_share(batches: Sequence[Batch], pad_id: int) -> float:
    rows = [row for batch in batches for row in batch["source"] + batch["labels"]]
    return sum(row.count(pad_id) for row in rows) / sum(map(len, rows))


def _order(pair: tuple[Ids, Ids]) -> tuple[int, int]:
    source, target = map(len, pair)
    # Sources go up and down in turn, so that no batch joins the longest to the shortest.
    return target, source if target % 2 else -source


def _groups(pairs: Sequence[tuple[Ids, Ids]], batch_tokens: int) -> Iterator[list[tuple[Ids, Ids]]]:
    group, tokens = [], 0
    for pair in pairs:
        group.append(pair)
        tokens += len(pair[1])
        if tokens >= batch_tokens:
            yield group
            group, tokens = [], 0


def _padded(rows: Sequence[Ids], pad_id: int) -> list[Ids]:
    width = max(map(len, rows))
    return [row + [pad_id] * (width - len(row)) for row in rows]
