import subprocess
import sys
from pathlib import Path

import pytest

from t2t_keras import UserError
from tests.sync.project import Project, read, shouting, snapshot, write
from tests.tiny import ROOT

FLAGS = "--target_lang=de,fr\n--model_dir=fr\n--model_dir=de\n--files=en.json,{lang}.json\n"


@pytest.fixture
def opened(monkeypatch):
    """The models that were opened. Each is named after its language."""
    names = []

    def open_model(name):
        names.append(name)
        return shouting(name).trained

    monkeypatch.setattr("t2t_keras.sync.models.open_model", open_model)
    monkeypatch.setattr("t2t_keras.cli.sync.ready_to_run", lambda trained: trained)
    endings = {"de": " DE", "fr": " FR"}
    monkeypatch.setattr(
        "t2t_keras.cli.sync.Translator",
        lambda trained: shouting(code := trained.info.target_lang, endings[code]),
    )
    return names


def test_the_flagfile_is_read_and_each_language_takes_its_model(cli, opened):
    write("t2t-keras.flags", FLAGS)
    write("en.json", '{"a": "one", "b": "two", "c": "two"}')
    write("de.json", '{"b": "zwei"}')
    status, out, _ = cli("sync")
    assert (status, read("fr.json")) == (0, '{"a": "ONE FR", "b": "TWO FR", "c": "TWO FR"}')
    assert out == (
        "language  kept  reused  translated  out of date  flagged\n"
        "de           1       1           1            0        0\n"
        "fr           0       0           3            0        0\n"
    )
    opened.clear()
    assert cli("sync").status == cli("sync", "--check").status == 0 and not opened


def test_checking_lists_the_work_and_neither_writes_nor_opens_a_model(cli, opened):
    write("t2t-keras.flags", FLAGS)
    write("en.json", '{"a": "one", "b": "two"}')
    write("de.json", '{"b": "zwei"}')
    before = snapshot()
    status, out, _ = cli("sync", "--check")
    assert out.splitlines()[:2] == ['de.json, "/a": missing.', "fr.json: missing."]
    assert (status, snapshot(), opened) == (1, before, [])


@pytest.mark.parametrize(
    "flags, cause",
    [
        ("--target_lang=de,ro", "No --model_dir translates en to ro"),
        ("--target_lang=en", "the source language"),
        ("--target_lang=x1", "not a language"),
        ("--check --approve", "cannot be combined"),
        ("--files=en.json", "holds one language"),
        ("--plugin=a.py", "no option --plugin"),
    ],
)
def test_a_mistake_is_one_line_and_changes_no_translation(cli, opened, flags, cause):
    write("t2t-keras.flags", FLAGS)
    write("en.json", '{"a": "one"}')
    status, _, err = cli("sync", *flags.split())
    assert status == 2 and cause in err and len(err.splitlines()) == 1
    assert len(snapshot()) == 2


ANDROID = '<resources>\n    <string name="a">one</string>\n</resources>\n'
PO = 'msgid "one"\nmsgstr ""\n'


@pytest.mark.parametrize(
    "source, text, target, brazil, taiwan",
    [
        ("values/s.xml", ANDROID, "values-{lang}/s.xml", "values-pt-rBR", "values-b+zh+Hant"),
        (
            "en.lproj/a.strings",
            '"a"="b";',
            "{lang}.lproj/a.strings",
            "pt-BR.lproj",
            "zh-Hant.lproj",
        ),
        ("a.pot", PO, "{lang}.po", "pt_BR.po", "zh_Hant.po"),
        (
            "m.properties",
            "a=b",
            "m_{lang}.properties",
            "m_pt_BR.properties",
            "m_zh_Hant.properties",
        ),
    ],
)
def test_a_language_is_spelled_as_its_ecosystem_does(source, text, target, brazil, taiwan):
    write(source, text)
    Project(f"{source},{target}", languages="pt_br,zh-Hant").sync()
    assert Path(brazil).exists() and Path(taiwan).exists()


def test_a_spelling_that_the_project_has_is_kept():
    write("en/a.json", '{"a": "one"}')
    Path("pt_br").mkdir()
    Project("en/*.json,{lang}/*.json", languages="pt-BR").sync()
    assert Path("pt_br/a.json").exists()


def test_wildcards_take_neither_translations_nor_installed_packages_for_sources():
    for path in ("a.md", "a.pl.md", "deep/er/b.md", "node_modules/c.md", ".venv/d.md"):
        write(path, "Words.\n")
    before = snapshot().keys()
    Project("**/*.md,**/*.{lang}.md").settle()
    assert snapshot().keys() - before == {"a.de.md", "deep/er/b.de.md", "t2t-keras.lock"}


def test_with_no_flagfile_it_prints_one_that_works(cli):
    files = {"res/values/strings.xml": ANDROID, "res/values-pt-rBR/strings.xml": ANDROID}
    files |= {f"web/{x}/{y}.json": '{"a": "b"}' for x in ("en", "fr") for y in ("a", "b")}
    files |= {"po/app.pot": PO, "po/fr.po": PO, "docs/a.md": "Words.", "README.md": "Words."}
    for path, text in (files | {"package.json": '{"name": "app"}', "api/it.json": "{}"}).items():
        write(path, text)
    status, out, _ = cli("sync")
    assert status == 2 and set(out.splitlines()) == {
        "--source_lang=en",
        "--target_lang=fr,pt-BR",
        "--model_dir=hf://google-t5/t5-small",
        "--model_dir=hf://Helsinki-NLP/opus-mt-en-pt",
        "--files=po/{lang}.po",
        "--files=res/values/strings.xml,res/values-{lang}/strings.xml",
        "--files=web/en/**/*.json,web/{lang}/**/*.json",
        "--files=docs/**/*.md,docs/{lang}/**/*.md",
    }
    write("t2t-keras.flags", out)
    assert "po/pt_BR.po: missing." in cli("sync", "--check").out


def test_files_that_need_nothing_are_not_read_again_until_one_of_them_changes(monkeypatch):
    write("a/en.json", '{"a": "one"}')
    write("a/de.json", '{"a": "eins"}')
    write("b/en.json", '{"b": "two"}')
    project = Project("*/en.json,*/{lang}.json")
    project.sync()
    with monkeypatch.context() as patch:
        patch.setattr("t2t_keras.sync.run.plan_for", None)
        assert project.sync().counts["de"]["kept"] == 2
    write("b/en.json", '{"b": "one"}')
    project.sync()
    assert read("b/de.json") == '{"b": "eins"}'
    write("b/de.json", "{}")
    assert project.sync(check=True).pending


def test_an_unknown_option_is_refused():
    with pytest.raises(UserError, match="no option file"):
        Project().sync(file="a")


@pytest.mark.slow
@pytest.mark.parametrize("first", ["pass", "import t2t_keras.sync.lock"])
def test_the_function_works_in_any_order_of_imports(first):
    write("de.po", 'msgid "one"\nmsgstr "eins"\n')
    program = f"import sys; sys.path.insert(0, {str(ROOT)!r}); {first}\n"
    program += "from t2t_keras import sync; import t2t_keras.sync.run\n"
    program += "for call in (sync, t2t_keras.sync):\n"
    program += "    assert call(files='{lang}.po', target_lang='de', check=True).is_up_to_date"
    subprocess.run([sys.executable, "-c", program], check=True)
