"""People's translations guide the next run, and the machine's are listed for review."""

import csv
from pathlib import Path

import pytest

import t2t_keras
from t2t_keras import UserError
from tests import engines
from tests.sync.project import Project, edit, read, write

PAGES = "en.json,{lang}.json", "en.md,{lang}.md"


def sync_with(answer, **options):
    translator = engines.translator(answer)
    summary = t2t_keras.sync(files=PAGES, target_lang="de", model_dir=translator, **options)
    assert not summary.errors
    return translator.engine.asked


def detour_or_redirect(text):
    verb = {"Add": "anlegen", "Copy": "kopieren"}.get(text.split()[-3], "zeigen")
    return [f"Umleitung {verb}", f"Weiterleitung {verb}"]


def rows():
    return list(csv.DictReader(Path("review.csv").read_text("utf-8-sig").splitlines()))


@pytest.mark.parametrize("corrected", ["de.json", "de.md", None])
def test_a_correction_in_any_file_guides_the_next_run_and_machine_text_does_not(corrected):
    write("en.json", '{"a": "Add the redirect"}')
    write("en.md", "Show *the* redirect\n")
    sync_with(detour_or_redirect)
    if corrected:
        edit(corrected, "Umleitung", "Weiterleitung")
    write("en.json", '{"a": "Add the redirect", "b": "Copy the redirect"}')
    asked = sync_with(detour_or_redirect)
    assert f'"{"Weiterleitung" if corrected else "Umleitung"} kopieren"' in read("de.json")
    assert corrected or asked == ["Copy the redirect"]


def test_a_short_message_in_another_context_is_not_reused():
    header = 'msgid ""\nmsgstr "Language: de\\n"\n\n'
    noun, verb = 'msgid "order"\nmsgstr "Auftrag"\n\n', 'msgctxt "verb"\nmsgid "order"\nmsgstr ""\n'
    write("de.po", header + noun + verb)
    Project("{lang}.po").sync()
    assert read("de.po").endswith('msgstr "ORDER"\n')


def test_the_review_has_all_machine_text_with_the_least_sure_first_and_no_persons():
    answers = {"Room 7": "Raum 8", "The dog": "Der Hund", "A cat": "Eine Katze", "Birds": "Vögel"}
    write("en.json", '{"a": "The dog", "b": "Room 7", "c": "A cat"}')
    write("en.md", "Birds\n")
    sync_with(lambda text: answers.get(text, "Raum 8"))
    edit("de.json", "Eine Katze", "Ein Kater")
    before = read("de.json"), read("de.md")
    assert sync_with(lambda text: answers.get(text, "Raum 8"), review="review.csv")
    assert rows()[0]["place"] == "de.json, line 1" and "numbers changed" in rows()[0]["doubts"]
    assert {row["translation"] for row in rows()} == {"Raum 8", "Der Hund", "Vögel"}
    assert (read("de.json"), read("de.md")) == before
    with pytest.raises(UserError, match="--overwrite"):
        sync_with(str, review="review.csv")
    assert not sync_with(str, review="review.csv", overwrite=True) and len(rows()) == 3


def test_the_review_says_where_a_refresh_would_write_something_else():
    write("en.json", '{"a": "The dog"}')
    write("en.md", "12\n")
    sync_with(lambda _: "Die Dogge")
    sync_with(lambda _: "Der Hund", review="review.csv")
    (row,) = rows()
    assert row["translation"] == "Die Dogge" and "--refresh would write: Der Hund" in row["doubts"]


@pytest.mark.parametrize("files", ["en.json,{lang}.json", "en.md,{lang}.md"])
@pytest.mark.parametrize("memory", ["en.json,de.json", "./en.json,./{lang}.json"])
def test_a_file_with_machine_text_is_refused_as_a_memory(files, memory):
    write("en.json", '{"a": "Dog"}')
    write("en.md", "Dog\n")
    Project("en.json,{lang}.json").sync()
    with pytest.raises(UserError, match="remove it from --memory"):
        Project(files).sync(memory=[memory])


def test_a_draft_that_xcode_marks_as_stale_is_still_the_machines():
    write("app.xcstrings", '{"sourceLanguage": "en", "strings": {"dog": {"comment": "x"}}}')
    write("en.json", '{"a": "cat"}')
    project = Project("app.xcstrings", "en.json,{lang}.json")
    project.settle()
    edit("app.xcstrings", '"comment"', '"extractionState": "stale", "comment"')
    write("en.json", '{"a": "cat", "b": "dog"}')
    assert project.settle(ending="S", refresh=True).is_up_to_date
    assert '"DOGS"' in read("de.json") and '"DOG"' in read("app.xcstrings")
    assert "person" not in read("t2t-keras.lock")
