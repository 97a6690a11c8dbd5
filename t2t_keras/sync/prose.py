"""Pages and subtitles, whose blocks have no keys. The lock knows them by digest and by order."""

import bisect
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from t2t_keras.base.errors import UserError
from t2t_keras.formats.document import Document, State, has_letters, line_end
from t2t_keras.formats.outline import Entry, Outline
from t2t_keras.formats.read_back import written_safely
from t2t_keras.sync.jobs import Job
from t2t_keras.sync.layout import Line, lines_of, text_of
from t2t_keras.sync.lock import NO_SOURCE, Author, Record, digest
from t2t_keras.sync.matching import MOST_PAIRS, edits, overlap, sketch, unchanged
from t2t_keras.sync.merging import Merge
from t2t_keras.sync.messages import standing
from t2t_keras.sync.plan import Draft, Finding, Need, Outcome, Plan, quoted
from t2t_keras.sync.reuse import Known, Matches
from t2t_keras.text.segments import Translated, written

STEP = 1000  # Between the numbers of two blocks, so that one put between them renumbers no other.
MOVED_LIKENESS = 0.6  # Of two sketches, for a block that is elsewhere to pass for an edit.
_END = "end"  # The name of the record that has the lines after the last block.
_NO_LINE = "x"  # The lines of a block that the source lacks.


class Block(NamedTuple):
    kind: str
    text: str  # As it is written, but for its line ends.
    units: Sequence[int]


class Unmatched(Exception):
    """Nothing says which block of the target translates which of the source."""


class ProsePlan(Plan):
    """A block's number is its index among the lock's records, or a higher one if it is new."""

    def __init__(
        self, job: Job, data: bytes | None, records: Sequence[Record], source: Document
    ) -> None:
        super().__init__(job, data)
        self.document, self._blocks = source, _blocks(self.outline_of(source))
        self._sample = _sample_translation(source, self._blocks)
        self._fresh = self.outline_of(job.translated(self._sample))
        if len(self._fresh.root.children) != len(self._blocks):
            raise self.not_as_meant()
        self._sources, self._needs = _identities(source, self._blocks)
        self.sources = set(self._sources)
        self._sketches = [sketch(block.text) for block in self._blocks]
        self._target = Outline("", Entry("", 0, 0))
        if data and data.strip():
            self._target = self.outline_of(job.translated(data))
        self._copies: dict[int, tuple[str, Author]] = {}  # Reused blocks, by index in the source.
        try:
            self._match(sorted(records) if self._target.text else [])
            self._judge()
        except Unmatched:
            self.records, self.findings = list(records), [Finding(Need.UNMATCHED)]
            self.wanted, self.known, self.kept = [], [], 0

    def _match(self, records: list[Record]) -> None:
        targets = _blocks(self._target)
        self.texts = {digest(block.text) for block in targets}
        if self._target.text and not records:
            records = self._first_records(targets)
        self._earlier = [record for record in records if record.name != _END]
        self._unused = itertools.count(len(self._earlier))
        self._numbers = self._match_sources()
        self._own_numbers = self._match_targets(targets)
        self._own = dict(zip(self._own_numbers, targets, strict=True))
        self._base, self._end = _stored_lines(records), records[len(self._earlier) :]

    def _first_records(self, targets: list[Block]) -> list[Record]:
        """A file that the lock does not know is a person's translation of today's source."""
        if [block.kind for block in targets] != [block.kind for block in self._blocks]:
            raise Unmatched
        *layouts, end = _layouts(lines_of(self._fresh, range(len(targets))))
        records = [
            self._described(Record("", Author.PERSON, source, digest(block.text)), index, lines)
            for index, (source, block, lines) in enumerate(
                zip(self._sources, targets, layouts, strict=True)
            )
        ]
        return [*_numbered(records), _end_record(end)]

    def _described(self, record: Record, index: int, lines: str) -> Record:
        block = self._blocks[index]
        return record._replace(kind=block.kind, sketch=self._sketches[index], lines=lines)

    def _match_sources(self) -> list[int]:
        def likeness(old: int, new: int) -> float | None:
            is_same_kind = self._earlier[old].kind == self._blocks[new].kind
            return overlap(self._earlier[old].sketch, self._sketches[new]) if is_same_kind else None

        found, runs = unchanged([record.source for record in self._earlier], self._sources)
        for olds, news in runs:
            olds = [old for old in olds if _has_line(self._earlier[old])]
            found |= {new: old for old, new in edits(olds, news, likeness)}
        # A block may have been both edited and moved.
        taken = set(found.values())
        olds = [x for own, _ in runs for x in own if x not in taken and self._earlier[x].sketch]
        news = [x for _, own in runs for x in own if x not in found]
        for old in olds if len(olds) * len(news) <= MOST_PAIRS else ():
            alike = [(likeness(old, new) or 0, new) for new in news if new not in found]
            if alike and max(alike)[0] >= MOVED_LIKENESS:
                found[max(alike)[1]] = old
        return [found[x] if x in found else next(self._unused) for x in range(len(self._blocks))]

    def _match_targets(self, targets: list[Block]) -> list[int]:
        sources = dict(zip(self._numbers, self._blocks, strict=True))

        def likeness(old: int, new: int) -> float | None:
            if self._earlier[old].kind != targets[new].kind:
                return None
            lengths = len(sources[old].text) if old in sources else 0, len(targets[new].text)
            return min(lengths) / max(*lengths, 1)

        texts = [digest(block.text) for block in targets]
        found, runs = unchanged([record.text for record in self._earlier], texts)
        for olds, news in runs:
            if len(olds) > len(news):  # A person may delete what the source lacks.
                olds = [old for old in olds if old in sources and _has_line(self._earlier[old])]
            pairs = {new: old for old, new in edits(olds, news, likeness)}
            if news and len(pairs) < len(olds):  # Such as two paragraphs that were made one.
                raise Unmatched
            found |= pairs
        return [found[x] if x in found else next(self._unused) for x in range(len(targets))]

    def _judge(self) -> None:
        sources = dict(zip(self._numbers, self._sources, strict=True))
        self._standing: dict[int, Record] = {}
        for number, block in self._own.items():
            earlier = self._earlier[number : number + 1]
            source = sources.get(number, earlier[0].source if earlier else NO_SOURCE)
            self._standing[number] = standing(earlier, "", source, digest(block.text))
        self._open = [
            index
            for index, number in enumerate(self._numbers)
            if not self._is_settled(index, number)
        ]
        self._want(self._open)
        persons = {number for number, record in self._standing.items() if record.is_persons}
        for number in (number for number in self._own if number not in sources):
            if number not in persons:
                self._find(Need.GONE, number)
            elif self._standing[number].source != NO_SOURCE:
                self._find(Need.ORPHAN, number)
                self._remember(number, is_orphan=True)
        self._lines = lines_of(self._fresh, self._numbers)
        own_lines = lines_of(self._target, self._own_numbers) if self._target.text else []
        self._merge = Merge(self._base, self._lines, own_lines, persons | sources.keys())
        self._order = [number for line in self._merge.lines for number in line.blocks]
        needed = persons | sources.keys()
        if len(set(self._order)) < len(self._order) or not needed.issubset(self._order):
            raise Unmatched
        for index in self._merge.conflicts:
            self.findings.append(Finding(Need.CONFLICT, quoted(own_lines[index].text)))
        text, records = self._composed({}, self._blocks)
        if not self.has_work and (self.data is None or text != _with_lf(self._target.text)):
            self.findings.append(Finding(Need.MISSING if self.data is None else Need.LAYOUT))
        self.records = self._in_place(self._standing) if self.has_work else records

    def _in_place(self, standing: Mapping[int, Record]) -> list[Record]:
        """The lock's records with these authors, for a file that keeps its earlier layout."""
        records = []
        for number, old in enumerate(self._earlier):
            new = standing.get(number, old)
            records.append(old._replace(author=new.author, source=new.source, text=new.text))
        return [*records, *self._end]

    def _is_settled(self, index: int, number: int) -> bool:
        """Whether the machine has nothing to do for this block of the source."""
        record, block = self._standing.get(number), self._blocks[index]
        if not record:
            self.findings.append(Finding(Need.MISSING, quoted(block.text)))
            return False
        if record.source == self._sources[index] and record.author is not Author.REDO:
            self.kept += len(block.units)
            if record.is_persons and self._own[number].text != block.text:
                self._remember(number, is_orphan=False)
            return True
        self._find(Need.OUTDATED if record.is_persons else Need.CHANGED, number)
        return record.is_persons

    def _find(self, need: Need, number: int) -> None:
        self.findings.append(Finding(need, quoted(self._own[number].text)))

    def _remember(self, number: int, is_orphan: bool) -> None:
        block, source = self._own[number], self._standing[number].source
        self.known.append(Known(source, self._form(block), "", [block.text], is_orphan))

    def _form(self, block: Block) -> str:
        return f"{self.job.kind} {block.kind}"

    def _want(self, indices: Sequence[int]) -> None:
        self.wanted = sorted({unit for index in indices for unit in self._needs[index]})

    @property
    def is_all_gone(self) -> bool:
        """Whether nothing would be left of the target."""
        is_matched = Finding(Need.UNMATCHED) not in self.findings
        return is_matched and not any(line.text for line in self._merge.lines)

    def reuse(self, matches: Matches) -> dict[int, Draft]:
        for index in self._open:
            if found := matches.of_block(self._sources[index], self._form(self._blocks[index])):
                self._copies[index] = written(found.target), found.author
        self.copied = sum(len(self._blocks[index].units) for index in self._copies)
        self._want([index for index in self._open if index not in self._copies])
        return super().reuse(matches)

    def approved(self) -> Outcome:
        if self.data is None or Finding(Need.UNMATCHED) in self.findings:
            return Outcome(self.data, self.records, set())
        sources = dict(zip(self._numbers, self._sources, strict=True))
        stale = {self._numbers[index] for index in self._open}
        approved = dict(self._standing)
        for number, record in self._standing.items():
            if record.is_persons or number in sources and number not in stale:
                source = sources.get(number, NO_SOURCE)
                approved[number] = record._replace(author=Author.PERSON, source=source)
        return Outcome(self.data, self._in_place(approved), set())

    def outcome(self, drafts: Mapping[int, Draft]) -> Outcome:
        # A text with no letter is no block, and could never be found again.
        units = self.document.units
        translations = {
            index: draft.translated
            for index, draft in drafts.items()
            if has_letters(draft.translated.segment) or not has_letters(units[index].source)
        }
        data, left_out = written_safely(self.document, translations)
        done = translations.keys() - set(left_out)
        fresh = _blocks(self.outline_of(self.job.translated(data)))
        if len(fresh) != len(self._blocks):
            raise self.not_as_meant()
        new = dict(self._copies)
        for index in (index for index in self._open if index not in new):
            if done.issuperset(self._needs[index]):
                authors = {drafts[unit].author for unit in self._needs[index]}
                is_reused = bool(authors) and Author.MACHINE not in authors
                new[index] = fresh[index].text, Author.REUSED if is_reused else Author.MACHINE
        text, records = self._composed(new, fresh)
        data = self._encoded(text)
        self._verify(data)
        return Outcome(data, records, {unit for index in new for unit in self._needs[index]} & done)

    def _composed(
        self, new: Mapping[int, tuple[str, Author]], fresh: Sequence[Block]
    ) -> tuple[str, list[Record]]:
        """The text and its records, given blocks by their index in the source."""
        texts = {number: block.text for number, block in self._own.items()}
        records = dict(self._standing)
        for index in self._open:
            number = self._numbers[index]
            if index in new or number not in texts:
                # Until it is translated it stands in the source's language, so the page is whole.
                texts[number], author = new.get(index, (fresh[index].text, Author.REDO))
                records[number] = Record("", author, self._sources[index], digest(texts[number]))
        *layouts, end = _layouts(self._lines)
        indices = {number: index for index, number in enumerate(self._numbers)}
        ordered = []
        for number in self._in_order():
            name = self._earlier[number].name if number < len(self._earlier) else ""
            record = records[number]._replace(name=name)
            if number in indices:
                ordered.append(self._described(record, indices[number], layouts[indices[number]]))
                continue
            if not record.is_persons:  # It shares a person's line.
                record = record._replace(author=Author.PERSON, source=NO_SOURCE)
            ordered.append(record._replace(kind=self._own[number].kind, lines=_NO_LINE))
        self._expected = [texts[number] for number in self._order]
        text = _with_lf(text_of(self._merge.lines, texts))
        return text, [*_numbered(ordered), _end_record(end)]

    def _in_order(self) -> Iterator[int]:
        """As in the source. A block that it lacks comes after the one that it follows."""
        in_source, following, last = set(self._numbers), defaultdict(list), -1
        for number in self._order:
            if number in in_source:
                last = number
            else:
                following[last].append(number)
        yield from following[-1]
        for number in self._numbers:
            yield from (number, *following[number])

    def _encoded(self, text: str) -> bytes:
        if not self._target.text:
            return self.job.encoded(text.replace("\n", line_end(self._fresh.text)), self._sample)
        if text == _with_lf(self._target.text):
            assert self.data is not None
            return self.data
        return self.encoded(text.replace("\n", line_end(self._target.text)), self._target.text)

    def _verify(self, data: bytes) -> None:
        try:
            found = _blocks(self.outline_of(self.job.translated(data)))
        except UserError:
            raise self.not_as_meant() from None
        if [block.text for block in found] != self._expected:
            raise self.not_as_meant()


def _blocks(outline: Outline) -> list[Block]:
    entries = outline.root.children
    return [Block(x.name, _with_lf(outline.text[x.start : x.end]), x.units) for x in entries]


def _sample_translation(source: Document, blocks: Sequence[Block]) -> bytes:
    """It has the layout of any translation, with its new language and its headings' anchors."""
    headings = (x for block in blocks if block.kind.startswith("heading") for x in block.units)
    return source.write({x: Translated([*source.units[x].source, " x"]) for x in headings})


def _identities(source: Document, blocks: Sequence[Block]) -> tuple[list[str], list[list[int]]]:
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


def _with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _layouts(lines: Sequence[Line]) -> list[str]:
    """For each block, and then for the end: the lines up to the one where it starts."""
    tokens: list[list[str]] = [[]]
    for line in lines:
        tokens[-1].append(line.token)
        tokens += [[] for _ in line.blocks]
    return [" ".join(own) for own in tokens]


def _stored_lines(records: Sequence[Record]) -> list[Line]:
    lines: list[Line] = []
    for number, record in enumerate(records):
        if _has_line(record):
            lines += map(Line.stored_as, record.lines.split())
            if record.name == _END:
                break
            lines[-1:] = [line._replace(blocks=(*line.blocks, number)) for line in lines[-1:]]
    return lines


def _has_line(record: Record) -> bool:
    return record.lines != _NO_LINE


def _end_record(lines: str) -> Record:
    return Record(_END, Author.MACHINE, NO_SOURCE, digest(""), lines=lines)


def _numbered(records: Sequence[Record]) -> list[Record]:
    """With names that sort in this order. As many as can keep the name that they have."""
    tails: list[int] = []  # For each length, the least number that ends a rising run so long.
    lengths = {}
    for index, record in enumerate(records):
        if record.name.isdecimal():
            lengths[index] = at = bisect.bisect_left(tails, int(record.name))
            tails[at : at + 1] = [int(record.name)]
    kept, length = {}, len(tails) - 1
    for index in reversed(lengths):
        if lengths[index] == length:
            kept[index], length = int(records[index].name), length - 1
    numbers: list[int] = []
    for index, number in [*sorted(kept.items()), (len(records), None)]:
        count, last = index - len(numbers), numbers[-1] if numbers else 0
        step = STEP if number is None else (number - last) // (count + 1)
        if count and not step:
            return _numbered([record._replace(name="") for record in records])
        numbers += [last + step * (place + 1) for place in range(count)] + [number or 0]
    return [x._replace(name=f"{number:09}") for x, number in zip(records, numbers, strict=False)]
