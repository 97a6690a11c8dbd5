import re
import shutil
import subprocess

import pytest
from babel.messages.pofile import read_po
from lxml import etree

from tests.sync.project import Project, edit, read, write

HEADER = 'msgid ""\nmsgstr ""\n"Language: de\\n"\n"Content-Type: text/plain; charset=UTF-8\\n"\n'
HEADER += '"Plural-Forms: nplurals=2; plural=(n != 1);\\n"\n\n'
ALONE, MERGED = Project("{lang}.po"), Project("app.pot,{lang}.po")


def po(*entries):
    """Each is a message, its translation, and what stands above them."""
    entries = [(each, "") if isinstance(each, str) else each for each in entries]
    return "\n".join(f'{"".join(x[2:])}msgid "{x[0]}"\nmsgstr "{x[1]}"\n' for x in entries)


def messages(path="de.po"):
    """By Babel's reader: each translation, with a ? if it is fuzzy."""
    with open(path, "rb") as file:
        found = [each for each in read_po(file) if each.id]
    return {each.id: f"{each.string}{'?' if each.fuzzy else ''}" for each in found}


def test_gaps_are_filled_and_marked_and_a_persons_mark_is_no_gap():
    write("de.po", HEADER + po(("one", "eins"), "two", ("three", "drei", "#, fuzzy\n")))
    ALONE.settle()
    assert messages() == {"one": "eins", "two": "TWO?", "three": "drei?"}


@pytest.mark.skipif(not shutil.which("msgmerge"), reason="needs gettext")
@pytest.mark.parametrize("options", [["--previous"], []])
def test_a_guess_of_msgmerge_is_a_gap_and_the_old_translation_stays_in_the_file(options):
    write("de.po", HEADER + po(("Add an image", "Ein Bild"), ("Open the file", "Datei öffnen")))
    ALONE.settle()
    write("app.pot", po("Add an image", "Edit any image", "Open the files"))
    subprocess.run(["msgmerge", "-qU", "--backup=none", *options, "de.po", "app.pot"], check=True)
    assert messages()["Edit any image"] == "Ein Bild?"
    ALONE.sync(approve=True)
    for refresh in (True, False):
        ALONE.settle(refresh=refresh)
        assert list(messages().values()) == ["Ein Bild", "EDIT ANY IMAGE?", "OPEN THE FILES?"]
        assert "Datei öffnen" in read("de.po") and read("de.po").count("Ein Bild") == 1
        previous = re.findall(r"#\| msgid (.*)", read("de.po"))
        assert previous == (['"Open the file"'] if options else [])


def test_approving_clears_the_machines_marks_and_not_a_persons():
    write("de.po", HEADER + po("one", "two", ("three", "drei", "#, fuzzy\n")))
    ALONE.settle()
    edit("de.po", "TWO", "zwei")
    ALONE.settle(refresh=True, ending="S")
    assert ALONE.settle(approve=True).counts["de"]["approved"] == 2
    ALONE.settle(refresh=True)
    assert messages() == {"one": "ONES", "two": "zwei", "three": "drei?"}
    assert "t2t-keras" not in read("de.po")


def test_to_clear_a_mark_by_hand_is_to_approve():
    write("de.po", HEADER + po("one"))
    ALONE.settle()
    edit("de.po", "#, fuzzy\n", "")
    ALONE.settle(refresh=True, ending="S")
    assert messages() == {"one": "ONE"}


def test_an_exact_match_needs_a_mark_only_in_another_context_or_where_people_disagree():
    write(
        "a/de.po",
        HEADER + po(("%d open", "%d offen"), ("Order it all now", "Kaufen"), ("Cut", "Schnitt")),
    )
    write("b/de.po", HEADER + po(("Cut", "Trennen"), ("Save", "Sichern", "#, fuzzy\n")))
    entries = (
        ("%d open", "", "#, c-format\n"),
        ("Order it all now", "", 'msgctxt "verb"\n'),
        "Cut",
        "Save",
    )
    write("c/de.po", HEADER + po(*entries))
    assert Project("*/{lang}.po").settle().counts["de"]["reused"] == 3
    assert list(messages("c/de.po").values()) == ["%d offen", "Kaufen?", "Schnitt?", "SAVE?"]


def test_a_templates_messages_are_added_in_their_places_and_only_the_machines_go():
    write("app.pot", po("one", "Open the door", "three"))
    MERGED.settle()
    edit("de.po", "OPEN THE DOOR", "Tür auf")
    write("app.pot", po("zero", ("Open the doors", "", "#: a.c:1\n"), "three"))
    MERGED.settle()
    found = messages()
    assert list(found) == ["zero", "Open the doors", "Open the door", "three"]
    assert found["Open the door"] == "Tür auf?" and found["Open the doors"] == "OPEN THE DOORS?"
    assert '#: a.c:1\n#, fuzzy\n#| msgid "Open the door"\n' in read("de.po")


@pytest.mark.parametrize(
    "path", ["locale/app.pot", "locale/en/LC_MESSAGES/app.po", "locale/fr/LC_MESSAGES/app.po"]
)
def test_a_missing_catalogue_is_made_from_one_beside_it_without_its_translations(path):
    language = path.split("/")[1]
    header = HEADER.replace(": de", f": {language}").replace("n != 1", "n > 1")
    comments = "# Pas sûr\n#. A note\n#, fuzzy, c-format\n"
    entries = po(("one", "un", comments), ("two", "deux")) + '\n#~ msgid "x"\n#~ msgstr "vieux"\n'
    write(path, po("one", "two") if path.endswith("pot") else header + entries)
    Project("locale/{lang}/LC_MESSAGES/*.po").settle()
    made = "locale/de/LC_MESSAGES/app.po"
    assert messages(made) == {"one": "ONE?", "two": "TWO?"} and "n != 1" in read(made)
    assert "sûr" not in read(made) and "vieux" not in read(made)


def xliff(**sources):
    units = "".join(
        f'    <trans-unit id="{key}">\n      <source>{text}</source>\n    </trans-unit>\n'
        for key, text in sources.items()
    )
    head = '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">'
    return (
        f'{head}\n  <file source-language="en" original="a"><body>\n{units}  </body></file></xliff>'
    )


def test_a_persons_xliff_target_whose_source_changed_is_kept_beside_a_new_draft():
    project = Project("en.xlf,{lang}.xlf")
    write("en.xlf", xliff(a="one", b="two", c="three"))
    project.settle()
    edit("de.xlf", "ONE", "eins")
    project.settle(approve=True)
    write("en.xlf", xliff(a="uno", n="new", b="two", c="three"))
    assert project.settle().is_up_to_date
    first, *others = etree.parse("de.xlf").iterfind(".//{*}trans-unit")
    assert [unit.findtext("{*}target") for unit in others] == ["NEW", "TWO", "THREE"]
    assert (first.findtext("{*}source"), first.findtext("{*}target")) == ("uno", "UNO")
    assert first.find("{*}target").get("state") == "needs-review-translation"
    assert [each.text for each in first.find("{*}alt-trans")] == ["one", "eins"]


def test_a_code_that_another_tool_spells_in_another_way_is_no_change_of_the_source():
    write("en.xlf", xliff(a='Hi <x id="NAME" equiv-text="&lt;b&gt;{{new}}"/>'))
    pair = 'Hi <x id="NAME" equiv-text="&lt;b>"/></source><target>Tag <x id="NAME"/></target>'
    write("de.xlf", xliff(a="?").replace("?</source>", pair))
    assert Project("en.xlf,{lang}.xlf").sync(check=True).is_up_to_date


def test_one_file_may_hold_all_languages():
    write("App.xcstrings", '{"sourceLanguage": "en", "strings": {"one": {}}, "version": "1.0"}')
    summary = Project("App.xcstrings", languages="de,fr").settle()
    assert [row["translated"] for row in summary.counts.values()] == [1, 1]
    assert read("App.xcstrings").count('"ONE"') == 2


def test_a_persons_plural_gets_a_draft_when_the_template_changes_its_plural_alone():
    entry = 'msgid "a dog"\nmsgid_plural "{}"\nmsgstr[0] "{}"\nmsgstr[1] "{}"\n'
    write("app.pot", entry.format("dogs", "", ""))
    write("de.po", HEADER + "\n" + entry.format("dogs", "ein Hund", "Hunde"))
    project = Project("app.pot,{lang}.po")
    project.settle()
    edit("app.pot", "dogs", "many dogs")
    assert project.settle().is_up_to_date
    assert read("de.po").endswith(entry.format("many dogs", "ein Hund", "MANY DOGS"))
    assert '"Hunde"' in read("de.po") and "#, fuzzy" in read("de.po")
    assert '#| msgid "a dog"\n#| msgid_plural "dogs"\n' in read("de.po")
