"""SRT and WebVTT. A sentence that runs over several cues is translated whole and shared out."""

import html
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from t2t_keras.formats.document import (
    Document,
    Edit,
    Lines,
    Source,
    Unit,
    edited,
    line_end,
    monolingual,
    own,
)
from t2t_keras.formats.outline import Entry, Outline
from t2t_keras.text.segments import Code, Role, Segment, Translated, joined, with_own_codes, written
from t2t_keras.text.sentences import sentence_spans
from t2t_keras.text.splitting import ABBREVIATED
from t2t_keras.text.tags import UNWRITABLE, Nesting, escaped

LONGEST_PAUSE = 2.0  # In seconds, within a sentence.
MOST_CUES = 8  # Of a sentence, for captions that have no stops.

_TIME = r"((?:\d+:)?\d\d?:\d\d?[,.]\d{1,3})"
_TIMING = re.compile(rf"\s*{_TIME}\s*-->\s*{_TIME}")
_NOT_A_CUE = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)\b")
_LANGUAGE = re.compile(r"WEBVTT[^\r\n]*(?:(?:\r\n?|\n)[^\r\n]+)*?(?:\r\n?|\n)Language: *([\w-]+)")
_WORD_TIME = re.compile(r"<[\d:.]{9,}>")
_TAG = re.compile(r"<[^<>]*>")
_POSITION = r"\{\\[^}]*\}"
_VOICE = re.compile(r"<v[ .\t][^>]*>")
# A voice and a position hold for their cue, so they are no part of its sentence.
_FRAMED = re.compile(rf"((?:\s|{_VOICE.pattern}|{_POSITION})*+)(.*?)(?: ?</v>)?", re.DOTALL)
# A tag ends at its first >, whatever quotes it holds. Ruby and another language are copied whole.
_MARKUP = re.compile(
    r"(?P<whole><(?P<element>ruby|lang)\b[^>]*>.{0,1000}?(?:</(?P=element)>|$))"
    rf"|(?P<tag><(?P<closes>/?)(?P<name>[a-zA-Z]+)[^<>]*>)|{_POSITION}|{_WORD_TIME.pattern}"
)
_BRACKET = re.compile(r"(\[ *| ?\])")
_ASIDE = re.compile(r"([-–— ]*)(\( *)([^()]*?)( ?\))(.*)", re.DOTALL)
_ENDS = regex.compile(r"[.!?♪。！？)\]](?<!\.\.\.)[\"'”»]?$")
_NEW_SPEAKER = regex.compile(r"(?:<[ib]>|\{[^}]*\})*(?:[-–—♪\[(]|>>|&gt;|\p{Lu}{2,}:)")
_CHUNK = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]\pM*\pP*\s*|[^\s\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]+\s*|\s+"
)


class Line(NamedTuple):
    cue: int
    timing: str  # The line with its cue's times and settings.
    start: int  # Of its text in the file.
    text: str
    frame: str  # What stands before and after its text.
    follows_closely: bool  # On the line before.

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def shown(self) -> str:
        return _TAG.sub("", self.text).strip()

    @property
    def size(self) -> int:
        """With the space that follows it."""
        return len(self.shown) + 1


def read(source: Source) -> Document:
    text = source.text()
    is_vtt, places = text.lstrip().startswith("WEBVTT"), Lines(text)
    sentences = source.limited(_sentences(_lines(text, source), source.source_lang))
    units = [Unit(places.place(lines[0].start), _segment(lines, is_vtt)) for lines in sentences]

    def write(translations: Sequence[Translated]) -> bytes:
        edits: list[Edit] = []
        if source.target_tag and (language := _LANGUAGE.match(text)):
            edits.append((*language.span(1), source.target_tag))
        for lines, unit, translated in zip(sentences, units, translations, strict=True):
            if written(translated.segment) != written(unit.source):
                edits += _edits(lines, translated.segment, is_vtt, line_end(text))
        return source.encoded(edited(text, edits))

    def outline() -> Outline:
        return Outline(text, Entry("", 0, len(text), children=_entries(sentences)))

    return monolingual(units, write, structure=lambda: _structure(sentences), outline=outline)


def _lines(text: str, source: Source) -> Iterator[Line]:
    rows = re.finditer(r"([^\r\n]*)(?:\r\n|\r|\n|$)", text)
    cue, times, state, last_end, is_close = 0, "", "between", 0.0, False
    for number, (row, following) in enumerate(itertools.pairwise(itertools.chain(rows, [None]))):
        assert row
        line, is_before_timing = row[1].rstrip(), bool(following and _TIMING.match(following[1]))
        if not line:
            state = "between" if not row[1] or state != "cue" else state
        elif timing := _TIMING.match(line):
            start, end = map(_seconds, timing.groups())
            cue, times, state = cue + 1, line, "cue"
            is_close, last_end = start - last_end <= LONGEST_PAUSE, end
            source.check_count(cue)
        elif is_before_timing and (state == "between" or line.strip().isdecimal()):
            continue  # The cue's number or name.
        elif state == "cue" and "-->" not in line and (framed := _FRAMED.fullmatch(line)):
            frame = framed[1].strip() + line[framed.end(2) :]
            yield Line(cue, times, row.start() + framed.start(2), framed[2], frame, is_close)
            is_close = True
        elif state == "other" or _NOT_A_CUE.match(line):
            state = "other"
        else:
            cause = (
                "this line is not in a cue: check its times, as in 00:00:01,000 --> 00:00:02,000"
            )
            raise source.fault(f"line {number + 1}", cause)


def _seconds(time: str) -> float:
    parts = reversed(time.replace(",", ".").split(":"))
    return sum(float(part) * 60**power for power, part in enumerate(parts))


def _sentences(lines: Iterable[Line], language: str) -> Iterator[list[Line]]:
    sentence: list[Line] = []
    for cue in _cues(lines):
        if sentence and not _goes_on(sentence, cue, language):
            yield sentence
            sentence = []
        for before, line in zip([None, *cue], cue, strict=False):
            # The text that a translation replaces has no frame inside it.
            is_framed = before and (
                line.frame.removesuffix("</v>").strip() or "</v>" in before.frame
            )
            if sentence and (is_framed or _NEW_SPEAKER.match(line.text)):
                yield sentence
                sentence = []
            sentence.append(line)
    if sentence:
        yield sentence


def _goes_on(sentence: list[Line], cue: list[Line], language: str) -> bool:
    if not cue[0].follows_closely or cue[0].cue - sentence[0].cue >= MOST_CUES:
        return False
    if _VOICE.findall(cue[0].frame) not in ([], _VOICE.findall(sentence[0].frame)):
        return False
    if any(_WORD_TIME.search(line.text) for line in [*sentence, *cue]):
        return False  # A word's time has to lie within its cue's.
    last, following = sentence[-1].shown, cue[0].shown
    if not _ENDS.search(last):
        return True
    if not regex.fullmatch(ABBREVIATED, last.split()[-1]):
        return False
    return len(list(sentence_spans(f"{last} {following}", language, lambda _: True))) == 1


def _segment(lines: list[Line], is_vtt: bool) -> Segment:
    """Italics that go on in the next cue are one span."""
    text = re.sub(r"</([ibu])> <\1>", " ", " ".join(line.text for line in lines))
    nesting, done = Nesting(is_html=False), 0
    for found in [*_MARKUP.finditer(text), None]:
        words = text[done : found.start() if found else None]
        nesting.items += _with_brackets(html.unescape(words) if is_vtt else words)
        if not found:
            break
        done = found.end()
        if found["name"] == "v":
            nesting.items.append(Code(Role.BREAK, found[0]))
        elif found["tag"]:
            role = Role.LONE if found["name"].lower() == "br" else Role.POINT
            nesting.add(Code(role, found[0]), found["name"].lower(), bool(found["closes"]))
        else:
            nesting.items.append(Code(Role.WORD if found["whole"] else Role.POINT, found[0]))
    return own(joined(nesting.items))


def _with_brackets(text: str) -> Segment:
    """A sound in brackets is a sentence of its own, and a model would lose a bracket."""
    aside = _ASIDE.fullmatch(text)
    pieces = enumerate(aside.groups() if aside else _BRACKET.split(text))
    return [Code(Role.BREAK, piece) if number % 2 else piece for number, piece in pieces]


def _edits(lines: list[Line], translation: Segment, is_vtt: bool, new_line: str) -> Iterator[Edit]:
    cues = list(_cues(lines))
    sizes = [sum(line.size for line in cue) for cue in cues]
    escape = escaped if is_vtt else _without_markup
    shown = lines[0].text
    for cue, share in zip(cues, _closed(_shared_out(translation, sizes)), strict=True):
        rows = _shared_out(share, [line.size for line in cue])
        texts = (written(with_own_codes(row), escape) for row in rows)
        # A blank line would end the cue.
        parts = (part.strip() for text in texts for part in text.splitlines())
        # A cue that gets no word goes on showing those of the one before.
        shown = new_line.join(filter(None, parts)).replace("-->", "→") or shown
        yield cue[0].start, cue[-1].end, shown


def _shared_out(segment: Segment, sizes: list[int]) -> list[Segment]:
    """In proportion, cut between words, and after a comma or a stop where one is near."""
    chunks = [
        x for item in segment for x in (_CHUNK.findall(item) if isinstance(item, str) else [item])
    ]
    ends = list(itertools.accumulate(map(_width, chunks)))
    places = {
        number + 1: ends[number]
        for number, chunk in enumerate(chunks[:-1])
        if isinstance(chunk, str)
        and (chunk[-1].isspace() or chunk[0] >= "\u0e00" and len(chunk) < 4)
        and 0 < ends[number] < ends[-1]
    }
    cuts = [0]
    for left, size in enumerate(itertools.accumulate(sizes[:-1])):
        wanted = ends[-1] * size / sum(sizes) if ends else 0
        free = [place for place in places if place > cuts[-1]]
        free = free[: max(1, len(free) - (len(sizes) - 2 - left))]  # Later ones need a word too.

        def distance(place: int, wanted: float = wanted) -> float:
            return abs(places[place] - wanted) - _fitness(str(chunks[place - 1]).strip())

        cuts.append(min(free, key=distance, default=len(chunks)))
    return [joined(chunks[start:end]) for start, end in itertools.pairwise([*cuts, len(chunks)])]


def _fitness(word: str) -> int:
    """For a cut after this word, in characters that it may be further from the wanted place."""
    if regex.fullmatch(ABBREVIATED, word):
        return -6
    return 6 if word.endswith(tuple(",.;:!?，。、")) else 0


def _width(chunk: str | Code) -> int:
    if isinstance(chunk, str):
        return len(chunk)
    return len(_TAG.sub("", chunk.text)) if chunk.role is Role.WORD else 0


def _closed(shares: list[Segment]) -> Iterator[Segment]:
    """A span that goes on in the next cue is closed in this one, and opened there again."""
    opened: list[Code] = []
    for share in shares:
        before = list(opened)
        for code in with_own_codes(share):
            if isinstance(code, Code) and code.role is Role.OPEN:
                opened.append(code)
            elif isinstance(code, Code) and code.role is Role.CLOSE:
                opened.pop()
        names = [re.split(r"[\s.>]", code.text[1:])[0] for code in reversed(opened)]
        if share and isinstance(share[-1], str):
            share = [*share[:-1], share[-1].rstrip()]
        yield [*before, *share, *own([Code(Role.CLOSE, f"</{name}>") for name in names])]


def _without_markup(text: str) -> str:
    """SRT cannot escape."""
    return re.sub(r"<(?=[a-zA-Z/])", "‹", UNWRITABLE.sub("", text)).replace("{\\", "{")


def _cues(lines: Iterable[Line]) -> Iterator[list[Line]]:
    return (list(group) for _, group in itertools.groupby(lines, lambda line: line.cue))


def _entries(sentences: list[list[Line]]) -> list[Entry]:
    """Cues, since sentences end elsewhere in each language. A unit is its first cue's."""
    units: dict[int, list[int]] = {}
    for index, lines in enumerate(sentences):
        units.setdefault(lines[0].cue, []).append(index)
    cues = _cues(itertools.chain.from_iterable(sentences))
    return [Entry("cue", cue[0].start, cue[-1].end, units.get(cue[0].cue, [])) for cue in cues]


def _structure(sentences: list[list[Line]]) -> object:
    """Each cue's times, voices and word times. A span may move to another cue."""
    structure = []
    for cue in _cues(itertools.chain.from_iterable(sentences)):
        text = " ".join(line.frame + line.text for line in cue)
        structure.append((cue[0].timing, _VOICE.findall(text), _WORD_TIME.findall(text)))
    return structure
