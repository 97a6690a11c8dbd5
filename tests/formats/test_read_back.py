"""The net under every format, the count of a run's units, and keyed files as data."""

import json
from collections import Counter

import pytest

from t2t_keras import UserError
from t2t_keras.config.data import ReadConfig
from t2t_keras.corpus.reading import read_pairs
from t2t_keras.formats import limits, registry
from t2t_keras.formats.document import Unit, monolingual
from t2t_keras.formats.read_back import written_safely
from t2t_keras.text.segments import Translated, written
from tests import engines
from tests.formats.round_trip import read
from tests.formats.test_units import PO


def read_without_escaping(source):
    """key=value lines, in which # begins a comment and two ` hide all between them."""
    head, *hidden = source.text().split("`")
    text = head + "".join(hidden[1::2]) if len(hidden) % 2 == 0 else source.text()
    rows = [line.partition("#")[0].partition("=") for line in text.splitlines()]
    if not all(sign for _, sign, _ in rows):
        raise source.fault("a line", "it has no =: add one")

    def write(translations):
        lines = zip(rows, translations, strict=True)
        return "".join(f"{row[0]}={written(new.segment)}\n" for row, new in lines).encode()

    return monolingual([Unit(k, [v], key=k) for k, _, v in rows], write, is_prose=False)


@pytest.fixture
def careless(monkeypatch):
    monkeypatch.setitem(registry.FORMATS, "json", registry.Format(".json", read_without_escaping))


@pytest.mark.parametrize(
    ("harmful", "left_out"),
    [
        ({}, []),
        ({3: "cut # off"}, [3]),
        ({0: "two\nlines", 7: "more\nk9=keys", 8: "cut # off"}, [0, 7, 8]),
        ({1: "one `", 8: "` other"}, [8]),
    ],
)
def test_only_the_translations_that_would_change_the_file_are_left_out(careless, harmful, left_out):
    document = read("json", "".join(f"k{n}=text\n" for n in range(9)))
    texts = dict.fromkeys(range(9), "Wort") | harmful
    data, found = written_safely(document, {n: Translated([text]) for n, text in texts.items()})
    assert found == left_out
    texts |= dict.fromkeys(left_out, "text")
    assert data.decode() == "".join(f"k{n}={text}\n" for n, text in texts.items())


def test_a_run_counts_each_unit_and_names_those_left_out(careless, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.json").write_text("good=dog\nbad=cat\nnumber=12\n")
    (tmp_path / "in/b.po").write_text(PO)
    translator = engines.translator(lambda text: "Nr # eins" if text == "cat" else "Hund")
    report = translator.translate_file(tmp_path / "in", tmp_path / "out")
    assert (tmp_path / "out/a.json").read_text() == "good=Hund\nbad=cat\nnumber=12\n"
    assert report.lines() == ["1 left out, as the translation would break the file: a.json bad."]
    assert report.summary() == (
        "Translated 2, kept 4 (2 fuzzy or not yet reviewed, 1 with no words, 1 translated before), "
        "left out 1."
    )


def test_a_folder_job_leaves_settings_and_programs_alone(tmp_path):
    for name in ("mkdocs.yml", "locales/app.yml", "en.yml", "main.ts", "layout.xml"):
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_text("title: A dog\n")
    engines.shouting().translate_file(tmp_path / "in", tmp_path / "out")
    assert {path.name for path in (tmp_path / "out").rglob("*.*")} == {"app.yml", "en.yml"}


def test_a_document_past_the_limit_on_units_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNITS", 2)
    with pytest.raises(UserError, match="has over 2 messages"):
        read("json", '["a", "b", "c"]')


def pairs_of(tmp_path, files, **languages):
    for name, content in files.items():
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
    dropped, value = Counter(), ",".join(str(tmp_path / name) for name in files)
    return list(read_pairs([value], ReadConfig(**languages), dropped)), dropped


def test_two_keyed_files_are_paired_by_key_and_not_by_place(tmp_path):
    english = {"a": "Dog", "b": {"c": "Cat"}, "d": "Bird", "e": "Left as it was"}
    german = {"e": "Left as it was", "b": {"c": "Katze"}, "old": "Alt", "a": "Hund"}
    assert pairs_of(tmp_path, {"en.json": english, "de.json": german}) == (
        [("Dog", "Hund"), ("Cat", "Katze")],
        {"untranslated": 2, "with no source": 1},
    )


def test_the_english_plural_is_not_paired_with_the_polish_form_for_fractions(tmp_path):
    english = "en:\n  n:\n    one: One file\n    other: '%{count} files'\n"
    polish = (
        "pl:\n  n:\n    one: Jeden plik\n    few: '%{count} pliki'\n    other: '%{count} pliku'\n"
    )
    pairs, _ = pairs_of(tmp_path, {"en.yml": english, "pl.yml": polish})
    assert pairs == [("One file", "Jeden plik"), ("%{count} files", "%{count} pliki")]


def test_two_catalogues_give_pairs_from_one_language_into_the_other(tmp_path):
    def catalogue(language, text):
        return f'msgid ""\nmsgstr "Language: {language}\\n"\n\nmsgid "dog"\nmsgstr "{text}"\n'

    files = {"de.po": catalogue("de", "Hund"), "fr.po": catalogue("fr", "chien")}
    assert pairs_of(tmp_path, files)[0] == [("Hund", "chien")]
    with pytest.raises(UserError, match="repeat the option"):
        pairs_of(tmp_path, files | {"fr.po": catalogue("de", "Köter")})


@pytest.mark.parametrize(("language", "gap"), [("de", []), ("en", [("cat", "chat")])])
def test_a_gap_stands_for_its_source_only_in_the_sources_language(tmp_path, language, gap):
    header = 'msgid ""\nmsgstr "Language: {}\\n"\n\n'
    text = header + 'msgid "dog"\nmsgstr "{}"\n\nmsgid "cat"\nmsgstr "{}"\n'
    files = {"a.po": text.format(language, "Dog", ""), "b.po": text.format("fr", "chien", "chat")}
    assert pairs_of(tmp_path, files)[0] == [("Dog", "chien"), *gap]


def xliff(language, *units):
    head = f'<xliff version="1.2"><file source-language="en" {language}><body>'
    return f"{head}{''.join(units)}</body></file></xliff>"


def unit(source, target="", state="final", attributes=""):
    target = target and f'<target state="{state}">{target}</target>'
    return f'<trans-unit id="{source}" {attributes}><source>{source}</source>{target}</trans-unit>'


LOCKED_UNITS = unit("dog", "Hund"), unit("cat", "Kater", "needs-review-translation", 'locked="yes"')


def test_an_approved_translation_is_a_pair_and_a_locked_draft_is_none(tmp_path):
    files = {
        "en.xlf": xliff("", unit("dog"), unit("cat")),
        "de.xlf": xliff('target-language="de"', *LOCKED_UNITS),
    }
    assert pairs_of(tmp_path, files)[0] == [("dog", "Hund")]


def test_an_approved_translation_is_its_catalogues_memory_and_a_locked_draft_is_not(tmp_path):
    gaps = (unit(source).replace('id="', 'id="new ') for source in ("dog", "cat"))
    (tmp_path / "a.xlf").write_text(xliff("", *LOCKED_UNITS, *gaps))
    engines.shouting().translate_file(tmp_path / "a.xlf", tmp_path / "b.xlf")
    result = (tmp_path / "b.xlf").read_text()
    assert result.count(">Hund<") == 2 and ">CAT<" in result


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"en.yml": "a: Dog\n"}, "holds one language"),
        ({"en.json": '{\n  "a": "Dog"\n}\n'}, "SOURCE_FILE,TARGET_FILE"),
        ({"en.json": {"a": "Dog"}, "de.json": {"b": "Katze"}}, "share no key"),
        ({"en.yml": "a: Dog\n", "de.json": {"a": "Hund"}}, "two files of one format"),
    ],
)
def test_keyed_files_that_give_no_pairs_say_why(tmp_path, files, message):
    with pytest.raises(UserError, match=message):
        pairs_of(tmp_path, files)


def test_a_memory_of_two_keyed_files_answers_with_the_documents_own_codes(tmp_path):
    (tmp_path / "en.ftl").write_text("a = { $who } sent { $what }\n")
    (tmp_path / "de.ftl").write_text("a = { $what } kam von { $who }\n")
    memory = f"{tmp_path / 'en.ftl'},{tmp_path / 'de.ftl'}"
    engines.shouting().translate_file(tmp_path / "en.ftl", tmp_path / "new.ftl", memory=memory)
    assert (tmp_path / "new.ftl").read_text() == (tmp_path / "de.ftl").read_text()
