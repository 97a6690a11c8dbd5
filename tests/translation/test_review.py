import csv

import lxml.html
import pytest

from t2t_keras.base.errors import UserError
from t2t_keras.cli import translate
from t2t_keras.cli.main import run
from t2t_keras.translation.report import Details
from t2t_keras.translation.review import differences, write_review
from tests import engines

SCRIPT = "<script>alert(1)</script> & </td>"
SURE = Details("a.po line 3", "Open", "Öffnen", 1.0, "memory", (), (), None)
UNSURE = Details(
    "a.po line 9",
    "Add a new page",
    "Seite",
    0.2,
    "guided",
    ("too short",),
    ("the model is unsure",),
    ("Add a new user", "Neuen Benutzer hinzufügen"),
)


def reviewed(details, path):
    write_review(details, path)
    return rows_of(path)


def rows_of(path):
    if path.suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file))[1:]
    rows = lxml.html.parse(path).findall(".//tbody/tr")
    return [[cell.text_content() for cell in row] for row in rows]


@pytest.mark.parametrize("name", ["review.html", "review.csv"])
def test_the_least_sure_comes_first_with_its_flags_before_its_doubts(tmp_path, name):
    first, second = reviewed([SURE, UNSURE], tmp_path / name)
    assert first[:5] == [*UNSURE[:3], "0.20", "too short; the model is unsure"]
    assert second[:6] == ["a.po line 3", "Open", "Öffnen", "1.00", "", ""]


def test_the_nearest_pair_has_its_differences_marked(tmp_path):
    (row,) = reviewed([UNSURE], tmp_path / "review.csv")
    assert row[5:] == [*UNSURE.nearest, "Add a new [-user-]{+page+}"]
    write_review([UNSURE], tmp_path / "review.html")
    marks = lxml.html.parse(tmp_path / "review.html").xpath("//td//del | //td//ins")
    assert [(mark.tag, mark.text) for mark in marks] == [("del", "user"), ("ins", "page")]


@pytest.mark.parametrize(
    "old, new",
    [("a b\nc", "a  x c."), ("", "a"), ("打开文件", "关闭文件"), ("a " * 300, "b a " * 200)],
)
def test_differences_hold_both_texts(old, new):
    parts = list(differences(old, new))
    for text, other in ((old, "ins"), (new, "del")):
        shown = "".join(part for kind, part in parts if kind != other)
        assert "".join(shown.split()) == "".join(text.split())


def test_the_longest_shared_phrase_stays_unmarked():
    parts = differences("Give a route on the target page", "target page route")
    assert list(parts) == [
        ("del", "Give a route on the "),
        ("same", "target page "),
        ("ins", "route"),
    ]


def test_markup_stays_text_on_the_page(tmp_path):
    row = Details(SCRIPT, SCRIPT, SCRIPT, 0.5, "guided", (SCRIPT,), (), ("<i>" + SCRIPT, SCRIPT))
    (cells,) = reviewed([row], tmp_path / "review.html")
    assert cells == [SCRIPT] * 3 + ["0.50", SCRIPT, "<i>" + SCRIPT * 2]
    assert not lxml.html.parse(tmp_path / "review.html").xpath("//script | //i")


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t1", "\r\n=1"])
def test_no_cell_is_a_formula(tmp_path, text):
    row = Details(text, text, text, 0.5, "guided", (text,), (), (text, text))
    (cells,) = reviewed([row], tmp_path / "review.csv")
    assert set(cells[:-1]) == {"'" + text, "0.50"} and cells[-1][0] in "'1"
    assert (tmp_path / "review.csv").read_bytes().startswith(b"\xef\xbb\xbfplace,")


@pytest.mark.parametrize("name", ["review.html", "review.csv"])
def test_an_empty_review_says_so(tmp_path, name):
    write_review([], tmp_path / name)
    assert "nothing to review" in (tmp_path / name).read_text(encoding="utf-8")


def test_lines_are_printed_as_ever_and_those_with_words_are_reviewed(tmp_path, monkeypatch, capsys):
    translator = engines.shouting()
    monkeypatch.setattr(translate, "open_given_model", lambda given: translator.trained)
    monkeypatch.setattr(translate, "ready_to_run", lambda trained: trained)
    monkeypatch.setattr(translate, "Translator", lambda trained: translator)
    (tmp_path / "en.txt").write_text("A dog\n\n12\nA cat\n")
    run(["translate", "--model_dir=m", f"--input={tmp_path}/en.txt", f"--review={tmp_path}/r.csv"])
    assert capsys.readouterr().out == "A DOG\n\n12\nA CAT\n"
    rows = sorted(row[:3] for row in rows_of(tmp_path / "r.csv"))
    assert rows == [["line 1", "A dog", "A DOG"], ["line 4", "A cat", "A CAT"]]


def test_a_folder_gets_one_review_that_names_each_file(tmp_path):
    (tmp_path / "en").mkdir()
    for name in "ab":
        (tmp_path / "en" / f"{name}.md").write_text(f"The dog sees {name}\n")
    review = tmp_path / "review.html"
    for output in ("de", "again"):  # The earlier page is replaced unasked.
        engines.shouting().translate_file(tmp_path / "en", tmp_path / output, review=review)
    rows = sorted(rows_of(review))
    assert [row[0].split()[0] for row in rows] == ["a.md", "b.md"]
    assert rows[0][1:3] == ["The dog sees a", "THE DOG SEES A"]


@pytest.mark.parametrize(
    "name, message",
    [
        ("review.txt", "end it with .html or .csv"),
        ("en.html", "is also an input"),
        ("memory.csv", "is also an input"),
        ("de.html", "is also an output"),
        ("edited.csv", "--overwrite"),
        ("other.html", "--overwrite"),
        ("en.html/review.html", "cannot be written.*--review"),
    ],
)
def test_a_review_that_would_harm_a_file_is_refused_before_the_work(tmp_path, name, message):
    files = {"en.html": "<p>A dog</p>", "memory.csv": "en,de\na,b\n"}
    files |= {"edited.csv": "mine", "other.html": "<p>Mine</p>"}
    for each, text in files.items():
        (tmp_path / each).write_text(text)
    translator, paths = engines.shouting(), (tmp_path / "en.html", tmp_path / "de.html")
    with pytest.raises(UserError, match=message):
        translator.translate_file(*paths, memory=tmp_path / "memory.csv", review=tmp_path / name)
    assert not translator.engine.asked
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files
