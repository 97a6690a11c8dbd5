import zipfile
from pathlib import Path

import pytest

from tests import engines
from tests.sync.project import Project, edit, read, write

SOURCE, TARGET = "en/guide.md", "de/guide.md"
PAGE = """\
---
slug: start
---

# Getting started

First open the *big* door.

```sh
# make it
make all
```

- red apple
- green pear

Then go home.
"""
CORRECTED = "Öffne [zuerst](/de/tür) die **große** Tür."


@pytest.fixture
def project():
    write(SOURCE, PAGE)
    made = Project("en/**/*.md,{lang}/**/*.md")
    made.sync()
    edit(TARGET, "FIRST OPEN THE *BIG* DOOR.", CORRECTED)
    return made


def test_an_edit_of_the_source_changes_its_own_block_alone(project):
    before = read(TARGET)
    edit(SOURCE, "green pear", "blue plum")
    project.settle()
    assert read(TARGET) == before.replace("GREEN PEAR", "BLUE PLUM")
    assert project.asked == ["blue plum"]


def test_a_corrected_paragraph_moves_with_its_source_among_new_ones(project):
    edit(SOURCE, "First open the *big* door.\n\n", "Look up.\n\n")
    edit(SOURCE, "Then go home.\n", "Then go home.\n\nFirst open the *big* door.\n\nSit down.\n")
    assert project.settle().is_up_to_date
    assert read(TARGET).endswith(f"THEN GO HOME.\n\n{CORRECTED}\n\nSIT DOWN.\n")
    assert "STARTED\n\nLOOK UP.\n\n```sh" in read(TARGET)


def test_to_wrap_a_source_anew_does_not_date_its_translation(project):
    edit(SOURCE, "open the", "open\nthe")
    assert project.settle().is_up_to_date and not project.asked


def test_a_correction_whose_source_changed_is_reported_until_it_is_edited(project):
    edit(SOURCE, "First open the *big* door.", "Wait.\n\nFirst open the *small* door.")
    for _ in range(2):
        (line,) = project.settle().pending
        assert "Öffne" in line and "out of date" in line
    assert f"WAIT.\n\n{CORRECTED}\n\n```" in read(TARGET)
    edit(TARGET, "große", "kleine")
    assert project.sync(check=True).is_up_to_date


def test_only_the_machines_paragraph_goes_with_its_source(project):
    edit(SOURCE, "First open the *big* door.\n\n", "")
    edit(SOURCE, "- red apple\n", "")
    (line,) = project.settle().pending
    assert "has gone" in line and CORRECTED in read(TARGET) and "APPLE" not in read(TARGET)
    edit(SOURCE, "Then go", "First open the *big* door.\n\nThen go")
    assert project.settle().is_up_to_date and read(TARGET).count(CORRECTED) == 1


def test_what_a_person_changed_between_blocks_stays_when_the_source_changes_around_it(project):
    edit(TARGET, "slug: start", "slug: anfang")
    edit(TARGET, "# make it", "# bauen")
    edit(TARGET, "THEN GO HOME.\n", "THEN GO HOME.\n\nNur in Deutschland.\n")
    before = read(TARGET)
    edit(SOURCE, "make all\n", "make all\nmake test\n")
    edit(SOURCE, "```sh", "Build it.\n\n```sh")
    assert project.settle().is_up_to_date
    expected = before.replace("make all\n", "make all\nmake test\n")
    assert read(TARGET) == expected.replace("```sh", "BUILD IT.\n\n```sh")


def test_a_line_that_both_changed_is_the_persons_and_is_named(project):
    edit(TARGET, "make all", "make alles")
    edit(SOURCE, "make all", "make world")
    (line,) = project.settle().pending
    assert "make alles" in line and "# make it\nmake alles\n```" in read(TARGET)


def test_code_that_a_person_changed_stays_in_its_fence_when_the_source_drops_it(project):
    edit(TARGET, "# make it", "# bauen")
    edit(SOURCE, "```sh\n# make it\nmake all\n```\n\n", "")
    project.settle()
    assert "```sh\n# bauen\nmake all\n```\n" in read(TARGET)


def test_a_deleted_block_is_translated_again(project):
    before = read(TARGET)
    edit(TARGET, "- GREEN PEAR\n", "")
    project.settle()
    assert read(TARGET) == before


def test_two_paragraphs_that_were_made_one_leave_the_file_alone(project):
    edit(TARGET, "- RED APPLE\n- GREEN PEAR", "- Apfel und Birne")
    edit(SOURCE, "home", "away")
    before = read(TARGET)
    (line,) = project.settle().pending
    assert line.startswith(f"{TARGET}: left alone") and read(TARGET) == before


def test_a_page_that_the_lock_does_not_know_is_a_persons_if_its_blocks_match():
    write(SOURCE, "# Title\n\nOne thing.\n")
    write(TARGET, "# Titel\r\n\r\nEine Sache.")
    write("fr/guide.md", "Une chose.\n")
    project = Project("en/*.md,{lang}/*.md", languages="de,fr")
    project.settle()
    edit(SOURCE, "One", "New here.\n\nOne")
    (line,) = project.settle(refresh=True).pending
    assert read(TARGET) == "# Titel\r\n\r\nNEW HERE.\r\n\r\nEine Sache."
    assert line.startswith("fr/guide.md: left alone") and read("fr/guide.md") == "Une chose.\n"


@pytest.mark.parametrize("both", [False, True])
def test_a_renamed_page_keeps_its_corrections_and_what_is_the_machines(project, both):
    before = read(TARGET)
    for folder in ["en", "de"] if both else ["en"]:
        Path(folder, "guide.md").rename(f"{folder}/start.md")
    edit("en/start.md", "home", "away")
    assert project.settle().is_up_to_date
    assert read("de/start.md") == before.replace("HOME", "AWAY") and not Path(TARGET).exists()
    assert "guide" not in read("t2t-keras.lock")


def test_checking_does_not_ask_to_delete_a_page_whose_source_was_renamed(project):
    Path(SOURCE).rename("en/start.md")
    pending = project.sync(check=True).pending
    assert pending == [f"{TARGET}: out of date, to be renamed as its source was."]
    assert Path(TARGET).exists()


def test_a_page_whose_source_has_gone_is_deleted_only_if_no_person_wrote_in_it(project):
    write("en/other.md", "Other words.\n")
    write("en/third.md", "More.\n")
    project.settle()
    Path(SOURCE).unlink()
    Path("en/other.md").unlink()
    (line,) = project.settle().pending
    assert TARGET in line and CORRECTED in read(TARGET) and not Path("de/other.md").exists()


def test_a_correction_follows_its_paragraph_to_another_page(project):
    edit(SOURCE, "First open the *big* door.\n\n", "")
    write("en/doors.md", "# Doors\n\nFirst open the *big* door.\n")
    project.settle()
    edit(TARGET, f"{CORRECTED}\n\n", "")
    assert project.settle(refresh=True).is_up_to_date
    assert read("de/doors.md") == f"# DOORS\n\n{CORRECTED}\n"


def test_approving_makes_blocks_a_persons_and_translates_nothing(project):
    before = read(TARGET)
    edit(SOURCE, "Then go", "Wait.\n\nThen go")
    assert project.sync(approve=True).counts["de"]["approved"] == 4
    assert read(TARGET) == before
    project.settle(refresh=True, ending=" TOO")
    assert read(TARGET) == before.replace("THEN GO", "WAIT. TOO\n\nTHEN GO")


def test_a_corrected_cell_stays_when_its_row_changes():
    write(SOURCE, "| fruit | colour |\n|---|---|\n| apple | red |\n")
    project = Project("en/*.md,{lang}/*.md")
    project.settle()
    edit(TARGET, "APPLE", "Apfel")
    edit(SOURCE, "| apple | red |", "| pear | green |\n| apple | yellow |")
    project.settle()
    assert read(TARGET).endswith("|\n| PEAR | GREEN |\n| Apfel | YELLOW |\n")


def test_a_corrected_html_paragraph_keeps_its_markup():
    write("en.html", '<html lang="en">\n<p>Go <b>home</b>.</p>\n<p>Sleep.</p>\n</html>\n')
    project = Project("{lang}.html,{lang}.html")
    project.settle()
    edit("de.html", "GO <b>HOME</b>.", "Geh <i>heim</i>.")
    edit("en.html", "<p>Go", "<h1>Rules</h1>\n<p>Go")
    project.settle()
    body = "<h1>RULES</h1>\n<p>Geh <i>heim</i>.</p>\n<p>SLEEP.</p>"
    assert read("de.html") == f'<html lang="de">\n{body}\n</html>\n'


def test_the_lines_of_plain_text_are_blocks():
    write("en/about.txt", "One line.\n\nAnother.\n")
    write("en/logo.png", "No text.")
    project = Project("en/*,{lang}/*")
    project.settle()
    edit("de/about.txt", "ANOTHER", "Noch eine")
    edit("en/about.txt", "One", "First")
    project.settle()
    assert (
        read("de/about.txt") == "FIRST LINE.\n\nNoch eine.\n" and not Path("de/logo.png").exists()
    )


def test_a_word_file_is_translated_anew_until_a_person_has_saved_it():
    def save(path, text):
        with zipfile.ZipFile(path, "w") as file:
            names = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
            body = f"<w:body><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:body>"
            file.writestr("word/document.xml", f"<w:document {names}>{body}</w:document>")

    project = Project("en.docx,{lang}.docx")
    for text in ("one", "two"):
        save("en.docx", text)
        project.settle()
        assert text.upper().encode() in zipfile.ZipFile("de.docx").read("word/document.xml")
    save("de.docx", "zwei")
    save("en.docx", "three")
    assert project.settle().pending
    assert b"zwei" in zipfile.ZipFile("de.docx").read("word/document.xml")


def test_a_block_whose_translation_has_no_letter_stays_as_it_is():
    write(SOURCE, "Version 9\n")
    Project("en/*.md,{lang}/*.md").settle(model_dir=engines.in_english(lambda text: "9"))
    assert read(TARGET) == "Version 9\n"


def cues(*texts, first=1):
    return "\n".join(
        f"{n}\n00:00:{first + n:02},000 --> 00:00:{first + n:02},900\n{text}\n"
        for n, text in enumerate(texts, 1)
    )


def test_cues_get_new_times_and_a_sentence_over_two_is_translated_whole():
    write("film.srt", cues("Hello.", "We all went", "to the sea."))
    project = Project("film.srt,film.{lang}.srt")
    project.settle()
    edit("film.de.srt", "HELLO.", "Hallo.")
    write("film.srt", cues("Look.", "Hello.", "We all went", "to the zoo.", first=5))
    assert project.settle().is_up_to_date
    assert read("film.de.srt") == cues("LOOK.", "Hallo.", "WE ALL WENT", "TO THE ZOO.", first=5)
    assert sorted(project.asked) == ["Look.", "We all went to the zoo."]
