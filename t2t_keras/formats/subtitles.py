"""SRT and WebVTT. A sentence that runs over several cues is translated whole and shared out."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from t2t_keras.formats.document import (
    Document,
    Lines,
    Source,
    Unit,
    edited,
    line_end,
    monolingual,
    own,
)
from t2t_keras.text.segments import Code, Role, Segment, Translated, joined, written
from t2t_keras.text.tags import UNWRITABLE, escaped, find_tags

LONGEST_PAUSE = 2.0  # In seconds, within a sentence.
MOST_CUES = 8  # Of a sentence, for captions that have no stops.

_TIME = r"((?:\d+:)?\d\d?:\d\d?[,.]\d{1,3})"
_TIMING = re.compile(rf"\s*{_TIME}\s*-->\s*{_TIME}")
_NOT_A_CUE = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)\b")
_MARKS = re.compile(r"(\{\\[^}]*\}|<[\d:.]{9,}>)")  # A position on the screen, or a word's time.
_ENDS = regex.compile(r"[.!?♪。！？)\]](?<!\.\.\.)[\"'”»]?$")
_NEW_SPEAKER = regex.compile(r"(?:<[ib]>|\{[^}]*\})*(?:[-–—♪\[(]|<v[ .]|>>|&gt;|\p{Lu}{2,}:)")
_CHUNK = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]\pM*\pP*\s*|[^\s\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]+\s*|\s+"
)


class Line(NamedTuple):
    cue: int
    start: int  # In the file.
    text: str
    follows_closely: bool  # On the line before.


def read(source: Source) -> Document:
    text = source.text()
    sentences, places = list(_sentences(list(_lines(text, source)))), Lines(text)
    units = [Unit(places.place(lines[0].start), _segment(lines)) for lines in sentences]
    escape = escaped if text.startswith("WEBVTT") else _without_markup

    def write(translations: Sequence[Translated]) -> bytes:
        edits = []
        for lines, unit, translated in zip(sentences, units, translations, strict=True):
            if unit.is_kept(translated):
                continue
            cues = [list(own) for _, own in itertools.groupby(lines, lambda line: line.cue)]
            sizes = [sum(len(line.text) for line in cue) for cue in cues]
            shown = cues[0][0].text
            for cue, share in zip(
                cues, _closed(_shared_out(translated.segment, sizes)), strict=True
            ):
                rows = (
                    written(row, escape).strip()
                    for row in _shared_out(share, [len(x.text) for x in cue])
                )
                # A cue that gets no word goes on showing those of the one before.
                shown = line_end(text).join(filter(None, rows)).replace("-->", "→") or shown
                edits.append((cue[0].start, cue[-1].start + len(cue[-1].text), shown))
        return source.encoded(edited(text, edits))

    return monolingual(units, write)


def _lines(text: str, source: Source) -> Iterator[Line]:
    rows = list(re.finditer(r"([^\r\n]*)(?:\r\n|\r|\n|$)", text))
    cue, state, last_end, is_close = 0, "between", 0.0, False
    for number, (row, following) in enumerate(itertools.zip_longest(rows, rows[1:])):
        line, is_before_timing = row[1], bool(following and _TIMING.match(following[1]))
        if not line.strip():
            state = "between" if not line or state != "cue" else state
        elif timing := _TIMING.match(line):
            start, end = map(_seconds, timing.groups())
            cue, state, is_close, last_end = cue + 1, "cue", start - last_end <= LONGEST_PAUSE, end
        elif is_before_timing and (state == "between" or line.strip().isdecimal()):
            continue  # The cue's number or name.
        elif state == "cue" and "-->" not in line:
            yield Line(cue, row.start(), line, is_close)
            is_close = True
        elif state == "other" or _NOT_A_CUE.match(line):
            state = "other"
        else:
            cause = "this is no part of a cue: check its times, as in 00:00:01,000 --> 00:00:02,000"
            raise source.fault(f"line {number + 1}", cause)


def _seconds(time: str) -> float:
    parts = reversed(time.replace(",", ".").split(":"))
    return sum(float(part) * 60**power for power, part in enumerate(parts))


def _sentences(lines: list[Line]) -> Iterator[list[Line]]:
    sentence: list[Line] = []
    for line in lines:
        if sentence:
            has_ended = _ENDS.search(re.sub(r"<[^>]*>", "", sentence[-1].text).strip())
            is_over = (
                has_ended or not line.follows_closely or line.cue - sentence[0].cue >= MOST_CUES
            )
            if is_over and line.cue != sentence[-1].cue or _NEW_SPEAKER.match(line.text):
                yield sentence
                sentence = []
        sentence.append(line)
    yield from [sentence] * bool(sentence)


def _segment(lines: list[Line]) -> Segment:
    """Italics that go on in the next cue are one span."""
    text = re.sub(r"</([ibu])> <\1>", " ", " ".join(line.text.strip() for line in lines))
    pieces = [
        Code(Role.POINT, each) if n % 2 else each for n, each in enumerate(_MARKS.split(text))
    ]
    return own(joined(find_tags(pieces, "xml")))


def _shared_out(segment: Segment, sizes: list[int]) -> list[Segment]:
    """In proportion, cut between words, and after a comma or a stop where one is near."""
    chunks = [
        x for item in segment for x in (_CHUNK.findall(item) if isinstance(item, str) else [item])
    ]
    ends = list(itertools.accumulate(len(x) if isinstance(x, str) else 0 for x in chunks))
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
            return abs(places[place] - wanted) - 6 * (
                str(chunks[place - 1]).strip()[-1:] in tuple(",.;:!?，。、")
            )

        cuts.append(min(free, key=distance, default=len(chunks)))
    return [joined(chunks[start:end]) for start, end in itertools.pairwise([*cuts, len(chunks)])]


def _closed(shares: list[Segment]) -> Iterator[Segment]:
    """A span that goes on in the next cue is closed in this one, and opened there again."""
    opened: list[Code] = []
    for share in shares:
        before = list(opened)
        for code in share:
            if isinstance(code, Code) and code.role is Role.OPEN:
                opened.append(code)
            elif isinstance(code, Code) and code.role is Role.CLOSE:
                opened.pop()
        names = [re.split(r"[\s.>]", code.text[1:])[0] for code in reversed(opened)]
        if share and isinstance(share[-1], str):
            share = [*share[:-1], share[-1].rstrip()]
        yield [*before, *share, *(Code(Role.CLOSE, f"</{name}>") for name in names)]


def _without_markup(text: str) -> str:
    """SRT cannot escape."""
    return re.sub(r"<(?=\S)", "‹", UNWRITABLE.sub("", text)).replace("{\\", "{")
