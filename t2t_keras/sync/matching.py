"""Pairing the items of two lists, some of which were moved or edited."""

import difflib
import re
import zlib
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence

Opcode = tuple[str, int, int, int, int]
MOST_PAIRS = 1_000_000  # To weigh against each other. More are paired in order.
SKETCHED_WORDS = 6


def opcodes(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Opcode]:
    """difflib's. It is slow on many equal items, so it is spared the two ends that agree."""
    start = end = 0
    while end < min(len(old), len(new)) and old[-1 - end] == new[-1 - end]:
        end += 1
    while start < min(len(old), len(new)) - end and old[start] == new[start]:
        start += 1
    old_end, new_end = len(old) - end, len(new) - end
    matcher = difflib.SequenceMatcher(None, old[start:old_end], new[start:new_end], autojunk=False)
    middle = [
        (tag, a + start, b + start, c + start, d + start)
        for tag, a, b, c, d in matcher.get_opcodes()
    ]
    return [("equal", 0, start, 0, start), *middle, ("equal", old_end, len(old), new_end, len(new))]


def unchanged(
    old: Sequence[str], new: Sequence[str]
) -> tuple[dict[int, int], list[tuple[list[int], list[int]]]]:
    """The old index of each new digest, moved or not. And the rest, as runs in one place."""
    changes = opcodes(old, new)
    found = {
        index: a + index - c
        for tag, a, _, c, d in changes
        for index in range(c, d)
        if tag == "equal"
    }
    runs = [(range(a, b), range(c, d)) for tag, a, b, c, d in changes if tag != "equal"]
    free: dict[str, deque[int]] = defaultdict(deque)
    for index in (index for olds, _ in runs for index in olds):
        free[old[index]].append(index)
    for index in (index for _, news in runs for index in news):
        if free[new[index]]:
            found[index] = free[new[index]].popleft()
    taken = set(found.values())
    return found, [
        ([x for x in olds if x not in taken], [x for x in news if x not in found])
        for olds, news in runs
    ]


def edits(
    olds: Sequence[int], news: Sequence[int], likeness: Callable[[int, int], float | None]
) -> Iterator[tuple[int, int]]:
    """As many pairs as can be, in order, and the most alike. None is for two that make no pair."""
    is_plain = len(olds) == len(news) and None not in map(likeness, olds, news)
    if is_plain or len(olds) == len(news) == 1 or len(olds) * len(news) > MOST_PAIRS:
        yield from zip(olds, news, strict=False)
        return

    def if_paired(i: int, j: int) -> float:
        found = likeness(olds[i], news[j])
        return -1 if found is None else 2 + found + best[i + 1][j + 1]

    # best[i][j] is the worth of the best pairing of olds[i:] with news[j:].
    best = [[0.0] * (len(news) + 1) for _ in range(len(olds) + 1)]
    for i in reversed(range(len(olds))):
        for j in reversed(range(len(news))):
            best[i][j] = max(if_paired(i, j), best[i + 1][j], best[i][j + 1])
    i = j = 0
    while i < len(olds) and j < len(news):
        if best[i][j] == if_paired(i, j):
            yield olds[i], news[j]
            i, j = i + 1, j + 1
        elif best[i][j] == best[i + 1][j]:
            i += 1
        else:
            j += 1


def sketch(text: str) -> str:
    """The least hashes of its words, two digits each. An edit changes few of them (MinHash)."""
    hashes = sorted({zlib.crc32(word.encode()) for word in re.findall(r"\w+", text.lower())})
    return "".join(f"{each % 256:02x}" for each in hashes[:SKETCHED_WORDS])


def overlap(one: str, other: str) -> float:
    """Of two sketches, from 0 to 1."""
    ours, theirs = ({each[at : at + 2] for at in range(0, len(each), 2)} for each in (one, other))
    return len(ours & theirs) / max(len(ours), len(theirs), 1)
