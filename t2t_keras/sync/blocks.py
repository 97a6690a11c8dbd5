"""A page's blocks, and which of the lock's records each is."""

import functools
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from t2t_keras.formats.document import Document, State
from t2t_keras.formats.outline import Outline
from t2t_keras.sync.block_records import has_line
from t2t_keras.sync.lock import Record, digest
from t2t_keras.sync.matching import MOST_PAIRS, edits, overlap, sketch, unchanged
from t2t_keras.sync.plan import outline_of
from t2t_keras.text.segments import Translated, written

MOVED_LIKENESS = 0.6  # Of two sketches, for a block that is elsewhere to pass for an edit.


class Block(NamedTuple):
    kind: str
    text: str  # As it is written, but for its line ends.
    units: Sequence[int]


class Unmatched(Exception):
    """Nothing says which block of the target translates which of the source."""


def page_of(document: Document) -> Outline:
    """A blank line of plain text is layout, and no block."""
    outline = outline_of(document)
    entries = [entry for entry in outline.root.children if entry.start < entry.end]
    return outline._replace(root=outline.root._replace(children=entries))


def blocks_of(outline: Outline) -> list[Block]:
    entries = outline.root.children
    return [Block(x.name, with_lf(outline.text[x.start : x.end]), x.units) for x in entries]


def sample_translation(source: Document, blocks: Sequence[Block]) -> bytes:
    """It has the layout of any translation, with its new language and its headings' anchors."""
    headings = (x for block in blocks if block.kind.startswith("heading") for x in block.units)
    return source.write({x: Translated([*source.units[x].source, " x"]) for x in headings})


def identities(source: Document, blocks: Sequence[Block]) -> tuple[list[str], list[list[int]]]:
    """For each block the digest of its source, and the units that it takes to write it.

    Cues that share a sentence depend on each other. To wrap a paragraph anew does not change it.
    """
    chains: list[list[int]] = []
    for index, block in enumerate(blocks):
        if chains and _goes_on(block, source):
            chains[-1].append(index)
        else:
            chains.append([index])
    digests, needs = [], []
    for chain in chains:
        text = "\n".join(" ".join(blocks[index].text.split()) for index in chain)
        units = [unit for index in chain for unit in blocks[index].units]
        digests += [digest(f"{place} {text}") for place in range(len(chain))]
        needs += [[x for x in units if source.units[x].state is State.EMPTY]] * len(chain)
    return digests, needs


def _goes_on(block: Block, source: Document) -> bool:
    if block.kind != "cue" or not block.units:
        return block.kind == "cue"
    first = re.findall(r"\w+", written(source.units[block.units[0]].source))[:2]
    own = re.findall(r"\w+", block.text)[:2]
    return any(ours != theirs for ours, theirs in zip(own, first, strict=False))


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def match_sources(
    earlier: Sequence[Record], blocks: Sequence[Block], digests: Sequence[str]
) -> dict[int, int]:
    """The record of each block of the source that has one, edited or not."""
    sketches = functools.cache(lambda index: sketch(blocks[index].text))

    def likeness(old: int, new: int) -> float | None:
        is_same_kind = earlier[old].kind == blocks[new].kind
        return overlap(earlier[old].sketch, sketches(new)) if is_same_kind else None

    found, runs = unchanged([record.source for record in earlier], digests)
    for olds, news in runs:
        olds = [old for old in olds if has_line(earlier[old])]
        found |= {new: old for old, new in edits(olds, news, likeness)}
    # A block may have been both edited and moved.
    taken = set(found.values())
    olds = [x for own, _ in runs for x in own if x not in taken and earlier[x].sketch]
    news = [x for _, own in runs for x in own if x not in found]
    for old in olds if len(olds) * len(news) <= MOST_PAIRS else ():
        alike = [(likeness(old, new) or 0, new) for new in news if new not in found]
        if alike and max(alike)[0] >= MOVED_LIKENESS:
            found[max(alike)[1]] = old
    return found


def match_targets(
    earlier: Sequence[Record], targets: Sequence[Block], sources: Mapping[int, Block]
) -> dict[int, int]:
    """The record of each block of the target that has one. `sources` are by their records."""

    def likeness(old: int, new: int) -> float | None:
        if earlier[old].kind != targets[new].kind:
            return None
        lengths = len(sources[old].text) if old in sources else 0, len(targets[new].text)
        return min(lengths) / max(*lengths, 1)

    texts = [digest(block.text) for block in targets]
    found, runs = unchanged([record.text for record in earlier], texts)
    for olds, news in runs:
        if len(olds) > len(news):  # A person may delete what the source lacks.
            olds = [old for old in olds if old in sources and has_line(earlier[old])]
        pairs = {new: old for old, new in edits(olds, news, likeness)}
        if news and len(pairs) < len(olds):  # Such as two paragraphs that were made one.
            raise Unmatched
        found |= pairs
    return found
