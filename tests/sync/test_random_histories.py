"""Random edits of sources, corrections, renames, runs and kills lose no text of a person's."""

import itertools
import json
import random
import re
from pathlib import Path

import pytest
import yaml

from t2t_keras.text.segments import Translated
from tests.sync.project import Project, killed_at, read, snapshot, write

SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 12))]
# Each word is written once, and says by whom: s1 is a source's, S1 the machine's, p1 a person's.
MACHINES, PERSONS = re.compile(r"\bS\d+\b"), re.compile(r"\bp\d+\b")


def markdown(items):
    shapes = ["{}\n\n", "## {}\n\n", "- {}\n\n", "{}\n\n```\nrun {key}\n```\n\n", "> *{}*\n\n"]
    return "".join(shapes[key % 5].format(text, key=key) for key, text in items)


def nested_json(items):
    groups = {}
    for key, text in items:
        (groups.setdefault(f"g{key % 3}", {}) if key % 2 else groups)[f"k{key}"] = text
    return json.dumps(groups, indent=2)


def android(items):
    lines = (f'    <string name="k{key}">{text}</string>\n' for key, text in items)
    return f"<resources>\n{''.join(lines)}</resources>\n"


def gettext(items):
    return "\n".join(f'msgid "{text}"\nmsgstr ""\n' for _, text in items)


def xliff(items):
    units = (
        f'<trans-unit id="k{key}"><source>{text}</source></trans-unit>\n' for key, text in items
    )
    file = f'<file source-language="en" original="a"><body>\n{"".join(units)}</body></file>'
    return f'<xliff version="1.2">{file}</xliff>\n'


def html(items):
    return "<body>\n" + "".join(f"  <p>{text}</p>\n" for _, text in items) + "</body>\n"


def rails(items):
    groups = json.loads(nested_json(items))
    return yaml.safe_dump({"en": groups}, sort_keys=False)


def subtitles(items):
    times = "00:00:{0:02},000 --> 00:00:{0:02},900"
    return "\n".join(f"{n}\n{times.format(n * 4)}\n{x}\n" for n, (_, x) in enumerate(items, 1))


def qt(items):
    message = '<message>\n<source>{}</source>\n<translation type="unfinished"/>\n</message>\n'
    messages = "".join(message.format(text) for _, text in items)
    return f'<TS version="2.1">\n<context>\n<name>A</name>\n{messages}</context>\n</TS>\n'


def lines_like(line):
    return lambda items: "".join(line.format(*item) for item in items)


WRITERS = {
    "md": markdown,
    "html": html,
    "srt": subtitles,
    "json": nested_json,
    "xml": android,
    "yml": rails,
    "ftl": lines_like("k{} = {}\n"),
    "strings": lines_like('/* A note */\n"k{}" = "{}";\n\n'),
    "properties": lines_like("k{}={}\n"),
    "po": gettext,
    "xlf": xliff,
    "ts": qt,
}
QUICK = ("md", "srt", "json", "xml", "po", "xlf")


class History:
    def __init__(self, suffix, seed):
        self.suffix, self.chance, self.numbers = suffix, random.Random(seed), itertools.count()
        self.project = Project(f"en/*.{suffix},{{lang}}/*.{suffix}")
        self.name, self.items = "a", [self.new_item() for _ in range(5)]
        self.persons = set()
        self.save_source()

    def new_item(self):
        number = next(self.numbers)
        return number, f"word s{number}"

    def path(self, language):
        return Path(language, f"{self.name}.{self.suffix}")

    def save_source(self):
        write(self.path("en"), WRITERS[self.suffix](self.items))

    def edit_source(self):
        key, text = self.items.pop(at := self.chance.randrange(len(self.items)))
        new_key, new_text = self.new_item()
        elsewhere = self.chance.randint(0, len(self.items))
        changes = [
            [(at, key, f"word {new_text}")],  # Another text.
            [(at, new_key, text)],  # Another key.
            [(elsewhere, key, text)],
            [(at, key, text), (elsewhere, new_key, new_text)],
            [] if self.items[2:] else [(at, key, text)],
        ]
        for place, *item in self.chance.choice(changes):
            self.items.insert(place, tuple(item))
        self.save_source()

    def rewrite_source(self):
        self.items = [(key, self.new_item()[1]) for key, _ in self.items]
        self.save_source()
        self.run()

    def shorten_source(self):
        self.items = self.items[:1]
        self.save_source()

    def correct(self):
        for path in Path("de").glob("[!.]*"):
            text, word = read(path), f"p{next(self.numbers)}"
            changes = [(x.span(), word) for x in MACHINES.finditer(text)]
            changes += [((x.end(), x.end()), f" {word}") for x in PERSONS.finditer(text)]
            between = {"md": r"\n\n(?!```)|(?<=run )", "html": r"(?<=</p>\n)"}.get(
                self.suffix, "$^"
            )
            for found in re.finditer(between, text):
                added = f"<p>{word}</p>\n" if self.suffix == "html" else f"{word}\n\n"
                changes.append(((found.end(), found.end()), added))
            if changes:
                (start, end), new = self.chance.choice(changes)
                write(path, text[:start] + new + text[end:])
                self.persons.add(word)

    def rename(self):
        old = {language: self.path(language) for language in ("en", "de")}
        self.name = f"n{next(self.numbers)}"
        for language in self.chance.choice([["en"], ["en", "de"]]):
            if old[language].exists():
                old[language].rename(self.path(language))

    def run(self):
        summary = self.project.sync(refresh=self.chance.random() < 0.3)
        assert not summary.errors and not any("left alone" in line for line in summary.pending)

    def kill(self):
        with killed_at(self.chance.randrange(8)):
            self.project.sync(refresh=self.chance.random() < 0.3)

    def translations(self):
        return "\n".join(
            data.decode() for path, data in snapshot().items() if re.match(r"de/\w", path)
        )


def translating_with(write_word):
    def translate(_, units, is_prose, among):
        for unit in units:
            yield Translated([write_word(x) if isinstance(x, str) else x for x in unit.source])

    return "t2t_keras.sync.updating.translate_units", translate


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "suffix", [x if x in QUICK else pytest.param(x, marks=pytest.mark.slow) for x in WRITERS]
)
def test_no_text_of_a_person_is_ever_lost(suffix, seed, monkeypatch):
    monkeypatch.setattr(*translating_with(str.upper))
    history = History(suffix, f"{suffix} {seed}")
    history.run()
    steps = [history.edit_source, history.correct, history.rename, history.run, history.kill]
    played = history.chance.choices(steps, weights=[6, 5, 1, 3, 3], k=25)
    for step in [*played, history.run, history.rewrite_source, history.shorten_source]:
        step()
        assert history.persons <= set(PERSONS.findall(history.translations()))

    # And all that the machine wrote is still known as such, so another model replaces it.
    monkeypatch.setattr(*translating_with(lambda text: text.replace("s", "R")))
    history.project.settle(refresh=True)
    assert history.persons <= set(PERSONS.findall(history.translations()))
    # A draft whose message has gone stays for the sake of a person's text beside it.
    may_stay = suffix in ("po", "xlf", "ts") and "t2t-keras" in read(history.path("de"))
    assert may_stay or not MACHINES.findall(read(history.path("de")))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("suffix", ["md", "html", "srt"])
def test_a_page_that_nobody_corrected_is_as_if_translated_at_once(suffix, seed, monkeypatch):
    monkeypatch.setattr(*translating_with(str.upper))
    history = History(suffix, seed)
    for step in history.chance.choices([history.edit_source, history.run, history.kill], k=20):
        step()
    history.run()
    assert read(history.path("de")) == re.sub(
        r"word|s\d+", lambda x: x[0].upper(), read(history.path("en"))
    )
