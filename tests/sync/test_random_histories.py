"""Random edits of sources, corrections, renames, runs and kills lose no text of a person's."""

import itertools
import json
import os
import random
import re
from pathlib import Path

import pytest

from t2t_keras.text.segments import Translated
from tests.sync.project import Project, killed_at, read, snapshot, write

SEEDS = int(os.environ.get("T2T_SYNC_SEEDS", "5"))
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


WRITERS = {"md": markdown, "json": nested_json, "xml": android, "po": gettext, "xlf": xliff}
WRITERS |= {"html": html}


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
        assert not summary.errors

    def kill(self):
        with killed_at(self.chance.randrange(8)):
            self.project.sync(refresh=self.chance.random() < 0.3)

    def translations(self):
        return "\n".join(
            data.decode() for path, data in snapshot().items() if re.match(r"de/\w", path)
        )


@pytest.fixture(autouse=True)
def at_once(monkeypatch):
    """The model's text is the source in capitals."""

    def translate(_, units, is_prose, among):
        for unit in units:
            yield Translated([x.upper() if isinstance(x, str) else x for x in unit.source])

    monkeypatch.setattr("t2t_keras.sync.updating.translate_units", translate)


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("suffix", WRITERS)
def test_no_text_of_a_person_is_ever_lost(suffix, seed):
    history = History(suffix, seed)
    history.run()
    steps = [history.edit_source, history.correct, history.rename, history.run, history.kill]
    for step in history.chance.choices(steps, weights=[6, 5, 1, 3, 3], k=30):
        step()
        assert history.persons <= set(PERSONS.findall(history.translations()))

    # And no text of the machine's has become a person's: all that is left has a source.
    summary = history.project.settle()
    assert history.persons <= set(PERSONS.findall(history.translations()))
    assert not any(path.endswith(".partial") for path in snapshot())
    if not any("left alone" in line or "source file" in line for line in summary.pending):
        sources = {text.split()[-1].upper() for _, text in history.items}
        lines = read(history.path("de")).splitlines()
        found = set(MACHINES.findall(" ".join(lines)))
        assert found <= sources or suffix in ("po", "xlf") and history.persons
        assert len(sources - found) <= len(history.persons)
