"""Pages and subtitles, whose blocks have no keys. The lock knows them by digest and by order."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from t2t_keras.base.errors import UserError
from t2t_keras.formats.document import Document, has_letters, line_end
from t2t_keras.formats.outline import Entry, Outline
from t2t_keras.formats.read_back import written_safely
from t2t_keras.sync.block_records import (
    END,
    NO_LINE,
    end_record,
    layouts_of,
    numbered,
    stored_lines,
)
from t2t_keras.sync.blocks import (
    Block,
    Unmatched,
    blocks_of,
    identities,
    match_sources,
    match_targets,
    page_of,
    sample_translation,
    with_lf,
)
from t2t_keras.sync.jobs import Job
from t2t_keras.sync.layout import lines_of, text_of
from t2t_keras.sync.lock import NO_SOURCE, Author, Record, digest
from t2t_keras.sync.matching import sketch
from t2t_keras.sync.merging import Merge
from t2t_keras.sync.messages import standing
from t2t_keras.sync.plan import Draft, Finding, Need, Outcome, Plan, Unreviewed, quoted
from t2t_keras.sync.reuse import Known, Matches
from t2t_keras.text.segments import Translated, written


class ProsePlan(Plan):
    """A block's number is its index among the lock's records, or a higher one if it is new."""

    def __init__(
        self, job: Job, data: bytes | None, records: Sequence[Record], source: Document
    ) -> None:
        super().__init__(job, data)
        self.document, self._blocks = source, blocks_of(page_of(source))
        self._sample = sample_translation(source, self._blocks)
        self._fresh = page_of(job.translated(self._sample))
        if len(self._fresh.root.children) != len(self._blocks):
            raise self.not_as_meant()
        self._sources, self._needs = identities(source, self._blocks)
        self.sources = set(self._sources)
        self._target = Outline("", Entry("", 0, 0))
        if data and data.strip():
            target = job.translated(data)
            self._target, self._own_units = page_of(target), target.units
        self._copies: dict[int, tuple[str, Author]] = {}  # Reused blocks, by index in the source.
        try:
            self._match(sorted(records) if self._target.text else [])
            self._judge()
        except Unmatched:
            self.records, self.findings = list(records), [Finding(Need.UNMATCHED)]
            self.wanted, self.known, self.kept = [], [], 0
            self.pairs, self.unreviewed = [], []

    def _match(self, records: list[Record]) -> None:
        targets = blocks_of(self._target)
        self.texts = {digest(block.text) for block in targets}
        if self._target.text and not records:
            records = self._first_records(targets)
        self._earlier = [record for record in records if record.name != END]
        unused = itertools.count(len(self._earlier))

        def numbers(blocks: Sequence[Block], found: Mapping[int, int]) -> list[int]:
            return [found[x] if x in found else next(unused) for x in range(len(blocks))]

        found = match_sources(self._earlier, self._blocks, self._sources)
        self._numbers = numbers(self._blocks, found)
        sources = {number: self._blocks[index] for index, number in found.items()}
        self._own_numbers = numbers(targets, match_targets(self._earlier, targets, sources))
        self._own = dict(zip(self._own_numbers, targets, strict=True))
        self._base, self._end = stored_lines(records), records[len(self._earlier) :]

    def _first_records(self, targets: list[Block]) -> list[Record]:
        """A file that the lock does not know is a person's translation of today's source."""
        if [block.kind for block in targets] != [block.kind for block in self._blocks]:
            raise Unmatched
        *layouts, end = layouts_of(lines_of(self._fresh, range(len(targets))))
        records = [
            self._described(Record("", Author.PERSON, source, digest(block.text)), index, lines)
            for index, (source, block, lines) in enumerate(
                zip(self._sources, targets, layouts, strict=True)
            )
        ]
        return [*numbered(records), end_record(end)]

    def _described(self, record: Record, index: int, lines: str) -> Record:
        block = self._blocks[index]
        return record._replace(kind=block.kind, sketch=sketch(block.text), lines=lines)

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
        if not self.has_work and (self.data is None or text != with_lf(self._target.text)):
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
            self._note_units(block, self._own[number], record)
            return True
        self._find(Need.OUTDATED if record.is_persons else Need.CHANGED, number)
        return record.is_persons

    def _note_units(self, source: Block, own: Block, record: Record) -> None:
        """Cues that share a sentence may be cut otherwise in each language, and are passed over."""
        if len(source.units) != len(own.units):
            return
        for index, own_index in zip(source.units, own.units, strict=True):
            unit, translated = self.document.units[index], self._own_units[own_index]
            if record.author is Author.MACHINE:
                text = written(translated.source)
                self.unreviewed.append(Unreviewed(index, translated.place, text))
            elif record.is_persons and own.text != source.text and source.kind != "cue":
                self.pairs.append((unit, translated.source))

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
        translations = {index: draft.translated for index, draft in drafts.items()}
        for index, translated in translations.items():
            # A text with no letter is no block, and could never be found again.
            if not has_letters(translated.segment):
                translations[index] = Translated(self.document.units[index].source)
        data, left_out = written_safely(self.document, translations)
        done = translations.keys() - set(left_out)
        fresh = blocks_of(page_of(self.job.translated(data)))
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
        *layouts, end = layouts_of(self._lines)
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
            ordered.append(record._replace(kind=self._own[number].kind, lines=NO_LINE))
        self._expected = [texts[number] for number in self._order]
        text = with_lf(text_of(self._merge.lines, texts))
        return text, [*numbered(ordered), end_record(end)]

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
        if text == with_lf(self._target.text):
            assert self.data is not None
            return self.data
        return self.encoded(text.replace("\n", line_end(self._target.text)), self._target.text)

    def _verify(self, data: bytes) -> None:
        try:
            found = blocks_of(page_of(self.job.translated(data)))
        except UserError:
            raise self.not_as_meant() from None
        if [block.text for block in found] != self._expected:
            raise self.not_as_meant()
