import datetime
from collections import Counter

import pytest

from tests.corpus.saving import PAIRS, as_csv, read, refusal, save, workbook

ROWS = "Good day\tGuten Tag\nThank you\tDanke\n"
BOTH = [("Good day", "Guten Tag"), ("Thank you", "Danke")]


@pytest.fixture
def tsv(tmp_path):
    return lambda text: save(tmp_path / "a.tsv", text)


@pytest.fixture
def csv(tmp_path):
    return lambda text: save(tmp_path / "a.csv", text)


@pytest.mark.parametrize(
    "german",
    ["de", " DE ", "de-DE", "de_AT", "deu", "ger", "German", "Deutsch", "German (Austria)"]
    + ["text_de", "deu_Latn", "Target (de)", "allemand"],
)
def test_a_language_matches_its_other_names(tsv, german):
    path = tsv(f"id\t{german}\tFrench\tEnglish\n1\tJa\tOui\tYes\n")
    assert read(path, source_lang="en", target_lang="de") == [("Yes", "Ja")]


@pytest.mark.parametrize(
    "top",
    ["source\ttarget", "Source Text\tTranslation", "English\tTranslation", "sentence1\tsentence2"]
    + ["My phrases\n\nen\tde", "Made by\tAnna\nen\tde", "A title", "sep=\t\nEN\tDE"],
)
def test_headers_and_titles_are_not_pairs(tsv, top):
    assert read(tsv(f"{top}\n{ROWS}")) == BOTH


@pytest.mark.parametrize("pair", [("German", "Deutsch"), ("Source", "Quelle"), ("No", "Nein")])
def test_a_first_pair_that_resembles_a_header_is_kept(tsv, pair):
    assert read(tsv("\t".join(pair) + f"\n{ROWS}")) == [pair, *BOTH]


def test_the_header_flag_settles_doubt(tsv):
    assert read(tsv(f"it\tes\n{ROWS}"), header="no") == [("it", "es"), *BOTH]
    assert read(tsv(f"Frage\tAntwort\n{ROWS}"), header="yes") == BOTH


def test_columns_are_picked_by_heading_or_number(tsv):
    path = tsv("Row\tAsk\tReply\n1\ta\tb\n")
    assert read(path, source_column="reply", target_column="2") == [("b", "a")]
    assert read(tsv(ROWS), source_column="2") == [(de, en) for en, de in BOTH]


def test_languages_beat_a_column_that_says_where_the_text_is_from(tsv):
    assert read(tsv("source\ten\tde\nwiki\tYes\tJa\n")) == [("Yes", "Ja")]


def test_an_id_column_is_indonesian_only_when_asked_for(tsv):
    assert read(tsv("en\tid\nYes\tYa\n"), target_lang="id") == [("Yes", "Ya")]
    assert "--target_column" in refusal(tsv("id\ten\n1\tYes\n"))


def test_a_name_never_picks_sides_and_languages_cannot_without_a_header(tmp_path, caplog):
    assert read(save(tmp_path / "de-en.tsv", ROWS), source_lang="de", target_lang="en") == BOTH
    assert "has no header, so column 1 is the source" in caplog.text


@pytest.mark.parametrize(
    "text, settings, mend",
    [
        ("en\tde\tfr\na\tb\tc\n", {}, "give --source_lang and --target_lang"),
        ("en\tde\tfr\na\tb\tc\n", {"source_lang": "en"}, "give --target_lang"),
        ("en\tpt-BR\tpt-PT\na\tb\tc\n", {"target_lang": "pt"}, "choose one with --target_lang"),
        ("en\tde\na\tb\n", {"target_lang": "fr"}, "has no fr, only en, de"),
        ("source\tde\na\tb\n", {"target_lang": "fr"}, "has no fr"),
        ("en\tde\na\tb\n", {"source_lang": "en", "target_lang": "en"}, "two different values"),
        ("en\tde\na\tb\n", {"source_column": "3"}, "--source_column=3"),
        (ROWS, {"source_column": "English"}, "--source_column=English names no column"),
        ("1\tYes\t7\tJa\n2\tOh\t8\tAch\n", {}, "give --source_column and --target_column"),
        ("en\tde\n1\tYes\tJa\n2\tOh\tAch\n", {}, "give --source_column and --target_column"),
        ("Well, yes.\nWell, no.\n", {}, "has one column"),
    ],
)
def test_what_is_ambiguous_names_its_flag(tsv, text, settings, mend):
    assert mend in refusal(tsv(text), **settings)


@pytest.mark.parametrize(
    "top, cause",
    [("id,target\n", "no source column"), ("Key,Source text\n", "no target column")]
    + [(top, "Column 1 of") for top in ("", ",target\n", "row,target\n", "Zeile,Deutsch\n")],
)
def test_row_numbers_are_never_a_side(csv, top, cause):
    assert cause in refusal(csv(f"{top}1,Guten Morgen!\n2,Gute Nacht!\n4,Hallo!\n"))


def test_keys_are_no_side_but_numbers_to_spell_out_are(csv, tmp_path):
    assert "holds numbers, keys" in refusal(csv("menu.open,Öffnen\nmenu.close,Schließen\n"))
    records = '{"row": 1, "target": "Ja"}\n{"row": 2, "target": "Nein"}'
    assert "holds numbers, keys" in refusal(save(tmp_path / "a.jsonl", records))
    assert read(csv("12,twelve\n7,seven\n")) == [("12", "twelve"), ("7", "seven")]
    assert read(csv("source,target\n1,one\n2,two\n")) == [("1", "one"), ("2", "two")]


def test_an_attribution_is_ignored_with_or_without_a_heading(tsv):
    rows = ROWS.replace("\n", "\tCC-BY\n")
    assert read(tsv(rows)) == read(tsv(f"en\tde\n{rows}")) == BOTH


def test_a_row_with_a_stray_separator_is_dropped_not_shifted(tsv, caplog):
    dropped = Counter()
    assert read(tsv(f"{ROWS}A\ttab\tEin Tab\n"), dropped) == BOTH
    assert dropped == {"with too many cells": 1}
    assert "line 3 has 3 cells, not 2" in caplog.text


def test_a_header_repeated_in_joined_files_is_not_a_pair(tsv):
    assert read(tsv(f"en\tde\n{ROWS}" * 2)) == BOTH * 2


def test_one_stray_quote_anywhere_makes_all_quotes_text(tsv):
    start = '"Yes"\t"Ja"\n' + ROWS * 500
    assert read(tsv(start))[0] == ("Yes", "Ja")
    assert read(tsv(start), quoting="none")[0] == ('"Yes"', '"Ja"')
    assert read(tsv(start + '"No," he said.\tNein.\n'))[0] == ('"Yes"', '"Ja"')


def test_a_quotation_over_two_rows_does_not_join_them(tsv):
    assert read(tsv('"Go.\tGeh.\nNow."\tJetzt.\n')) == [('"Go.', "Geh."), ('Now."', "Jetzt.")]


def test_commas_in_the_text_do_not_hide_semicolons(csv):
    assert read(csv("Yes, sir;Ja\nNo, sir;Nein\n")) == [("Yes, sir", "Ja"), ("No, sir", "Nein")]
    assert read(csv('"Yes; well, no","Ja; oder, nein"')) == [("Yes; well, no", "Ja; oder, nein")]
    assert "--delimiter" in refusal(csv("1,5;a\n2,5;b\n"))
    assert read(csv("1,5;a\n2,5;b\n"), delimiter=";") == [("1,5", "a"), ("2,5", "b")]


def test_a_csv_that_was_never_quoted_is_refused(csv):
    assert "rows differ in width" in refusal(csv("Yes,Ja\nWell, no,Nein\nOh,Ach\n"))


def test_an_open_quote_is_named_by_line(csv):
    assert "line 5 is not valid CSV" in refusal(csv(as_csv(PAIRS) + '"Open,Offen\nYes,Ja\n'))


def test_cells_that_excel_converted_read_as_they_show(tmp_path):
    rows = [("en", "de"), (42, 1.5), (True, datetime.date(2024, 1, 2)), ("a_x000D_\nb", "null")]
    path = save(tmp_path / "a.xlsx", workbook(pairs=rows))
    assert read(path) == [("42", "1.5"), ("TRUE", "2024-01-02"), ("a\nb", "null")]


def test_every_sheet_with_a_header_is_read_in_one_direction(tmp_path):
    book = workbook(
        notes=[("Read me",)], a=[("en", "de"), BOTH[0]], b=[("de", "en"), BOTH[1][::-1]]
    )
    assert read(save(tmp_path / "a.xlsx", book)) == BOTH


def test_sheets_without_headers_need_a_choice(tmp_path):
    path = save(tmp_path / "a.xlsx", workbook(a=PAIRS, b=[(None, *pair) for pair in BOTH]))
    assert "choose one with --sheet" in refusal(path)
    assert read(path, sheet="b") == BOTH


def test_json_values_stay_as_they_were_typed(tmp_path):
    text = '{"id": 1, "en": 1.50, "de": "null"}\n{"de": "Ja", "en": true}\n{"en": null, "de": "x"}'
    assert read(save(tmp_path / "a.jsonl", text)) == [("1.50", "null"), ("true", "Ja")]


@pytest.mark.parametrize(
    "text, cause",
    [
        ('{"en": "a", "de": "b"}\n{"en": "a",', "line 2 is not valid JSON"),
        ('[\n{"en": "a", "de": "b"}\n]', "line 1 is an array"),
        ('{"en": "a", "de": ["b"]}', "de is a list or an object"),
        ('{"en": "a", "de": "\\ud83d"}', "de is not valid Unicode"),
        ('{"foo": "a", "bar": "b"}', "give --source_column and --target_column"),
        ('{"a":' * 101 + "1" + "}" * 101, "nested over 100 deep"),
        ('{"a":' * 100_000, "nested over 100 deep"),
    ],
    ids=range(7),
)
def test_bad_json_is_refused_with_its_cause(tmp_path, text, cause):
    assert cause in refusal(save(tmp_path / "a.jsonl", text))


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet"])
def test_a_damaged_binary_file_is_refused(tmp_path, name):
    assert "is not a whole" in refusal(save(tmp_path / name, "<html>Not found</html>"))
