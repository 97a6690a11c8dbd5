"""From a flag's value to pairs: aligned files, paths, globs, archives, and the real samples."""

import gzip
import random
import zipfile
from collections import Counter

import pytest

from tests.corpus.saving import PAIRS, as_tmx, as_tsv, read, refusal, save


def aligned(folder, sources, targets):
    return f"{save(folder / 'a.en', sources)},{save(folder / 'a.de', targets)}"


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_a_pair_with_a_blank_side_is_dropped_whole(tmp_path):
    dropped = Counter()
    assert read(aligned(tmp_path, " a\n \nc\n", "x\ny\nz\n\n"), dropped) == [("a", "x"), ("c", "z")]
    assert dropped == {"with a blank side": 1}


def test_unequal_files_are_named_with_both_counts(tmp_path):
    message = refusal(aligned(tmp_path, "a\nb\nc\n", "x\n"))
    assert f"{tmp_path}/a.en has 3 lines but {tmp_path}/a.de has 1" in message


def matched_lines():
    generator = random.Random(0)
    lengths = [generator.randint(10, 200) for _ in range(1000)]
    return [["x" * round(n * generator.uniform(0.8, 1.3)) + "\n" for n in lengths] for _ in "ab"]


def test_a_slip_is_placed_even_when_the_files_are_equally_long(tmp_path, caplog):
    sources, targets = matched_lines()
    read(aligned(tmp_path, "".join(sources), "".join(targets)))
    assert not caplog.text
    del targets[300], sources[700]
    read(aligned(tmp_path, "".join(sources), "".join(targets)))
    assert "misaligned from about line 30" in caplog.text and "1 line above" in caplog.text


def test_unequal_files_are_told_where_they_part(tmp_path):
    sources, targets = matched_lines()
    targets[500:500] = ["An extra line\n"] * 40
    assert "about line 50" in refusal(aligned(tmp_path, "".join(sources), "".join(targets)))


def test_paths_may_hold_commas_spaces_brackets_and_accents(tmp_path):
    folder = tmp_path / "Müller, [old] files"
    assert read(aligned(folder, "a\n", "b\n")) == [("a", "b")]
    assert read(save(folder / "en,de.tsv", as_tsv(PAIRS))) == PAIRS


def test_the_missing_file_of_two_is_the_one_named(tmp_path):
    source = save(tmp_path / "a.en", "a\n")
    assert refusal(f"{source},{tmp_path}/b.de").startswith(f"{tmp_path}/b.de was not found")


def test_globs_pair_their_files_in_order(tmp_path):
    for name in ("2.en", "1.de", "1.en", "2.de"):
        save(tmp_path / name, name)
    assert read(f"{tmp_path}/*.en,{tmp_path}/*.de") == [("1.en", "1.de"), ("2.en", "2.de")]


def test_later_files_follow_the_direction_of_the_first(tmp_path):
    first = save(tmp_path / "1.tsv", "German\tEnglish\nJa\tYes\n")
    second = save(tmp_path / "2.tmx", as_tmx([("No", "Nein")]))
    assert read([first, second]) == read(tmp_path / "*") == [("Ja", "Yes"), ("Nein", "No")]


@pytest.mark.parametrize("name, write", [("tsv", as_tsv), ("tmx", as_tmx)])
def test_two_bilingual_files_are_not_taken_for_aligned_text(tmp_path, name, write):
    first, second = (save(tmp_path / f"{n}.{name}", write(PAIRS)) for n in (1, 2))
    assert "repeat the option" in refusal(f"{first},{second}")


def test_sgm_documents_in_another_order_are_refused(tmp_path):
    one, two = (f'<doc docid="{name}">\n<seg>{name}</seg>\n</doc>\n' for name in "ab")
    value = f"{save(tmp_path / 'a.sgm', one + two)},{save(tmp_path / 'b.sgm', two + one)}"
    assert "different orders" in refusal(value)


def test_an_archive_gives_its_data_and_writes_nothing(tmp_path):
    others = ["_about.txt", "README", "LICENSE.txt", "__MACOSX/._a.tsv", ".DS_Store", "Thumbs.db"]
    members = {"../escape.tsv": as_tsv(PAIRS)} | dict.fromkeys(others, "not\tdata\n")
    (tmp_path / "in").mkdir()
    assert read(zipped(tmp_path / "in" / "a.zip", members)) == PAIRS
    assert [path.name for path in tmp_path.rglob("*")] == ["in", "a.zip"]


def test_an_opus_zip_is_answered_with_the_value_that_reads_it(tmp_path):
    members = {"B.de-en.de": "Ja\n", "B.de-en.en": "Yes\n", "B.de-en.xml": "<a/>", "README": ""}
    message = refusal(zipped(tmp_path / "de,en.zip", members), source_lang="en")
    assert read(message.partition("as in ")[2]) == [("Yes", "Ja")]


def test_bombs_are_refused(tmp_path):
    content = (b"a" * 1000 + b"\t" + b"b" * 1000 + b"\n") * 10_000
    for path in (
        save(tmp_path / "a.tsv.gz", gzip.compress(content)),
        zipped(tmp_path / "a.zip", {"a.tsv": content}),
        zipped(tmp_path / "a.xlsx", {"xl/workbook.xml": content}),
    ):
        assert "unpacks to over 200 times its size" in refusal(path)


@pytest.mark.parametrize(
    "value, count, first_target",
    [
        ("{}/formats/tico19.en-fr.tmx", 3071, "depuis combien"),
        ("{}/formats/symfony.validators.de.xlf", 116, "Dieser Wert"),
        (
            "{}/formats/django-comments.de.po",
            62 - 1 + 6,
            "Inhalt",
        ),  # Less the header, plus plurals.
        ("{}/formats/wmt.en-ro.jsonl", 16, "Fostul"),
        ("{}/formats/tatoeba.en-zh.tsv", 300, "嗨。"),
        ("{0}/formats/*-src.en.sgm,{0}/formats/*-ref.de.sgm", 3003, "Gutach: Noch"),
        ("{}/tatoeba/deu-eng.zip", 169_197, "Hallo!"),
        ("{}/tatoeba/fra-eng.zip", 167_130, "Va !"),
        ("{0}/multi30k/train.en.gz,{0}/multi30k/train.de.gz", 29_000, "Zwei junge"),
        ("{0}/europarl/en-de/train.en.gz,{0}/europarl/en-de/train.de.gz", 28_721, ""),
    ],
)
def test_real_samples_give_their_counts_and_no_slip(real_data, caplog, value, count, first_target):
    pairs = read(value.format(real_data))
    assert len(pairs) == count
    assert pairs[0].target.startswith(first_target)
    assert "slip" not in caplog.text
