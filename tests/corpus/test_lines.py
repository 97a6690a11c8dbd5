import gzip
import io
import os

import pytest

from t2t_keras.base.errors import UserError
from t2t_keras.formats.lines import read_lines, read_sentences
from tests.corpus.saving import save

GERMAN = "Die Größe der Datei lässt sich später ändern, wenn Sie „Öffnen“ wählen. Schöne Grüße!"
RUSSIAN = "Здравствуйте, это предложение написано на русском языке для проверки кодировки."


@pytest.fixture
def lines(tmp_path):
    return lambda content, encoding="": list(read_lines(save(tmp_path / "a", content), encoding))


def test_only_lf_and_crlf_end_a_line(lines):
    assert lines("a\rb\x85c\u2028d\r\n\ne\u0301") == ["a\rb\x85c\u2028d", "", "é"]


def test_a_crlf_or_a_letter_may_straddle_two_chunks(lines):
    assert lines("ü\r\nab€\r\n" * 200_000) == ["ü", "ab€"] * 200_000


def test_byte_order_marks_of_joined_files_are_not_text(lines):
    assert lines("\ufeffa\n\ufeffb\n") == ["a", "b"]


def test_windows_1252_is_read_with_a_notice_even_after_much_ascii(lines, caplog):
    assert lines(b"plain\n" * 100_000 + GERMAN.encode("cp1252"))[-1] == GERMAN
    assert "Windows-1252" in caplog.text


@pytest.mark.parametrize(
    "content",
    [b"good\n\xff\xfe bad\n", b"\xc3\xbc\nb\xfcd\n", b"\xc3\xbc\n\xc3", "Była\n".encode() + b"\x96"]
    + ["Привет, мир\n".encode() + b"\xd0 \xff\n"],
)
def test_broken_utf8_is_named_by_line(lines, content):
    with pytest.raises(UserError, match="a, line 2 is not valid UTF-8"):
        lines(content)


@pytest.mark.parametrize(
    "text, encoding, name",
    [
        (RUSSIAN, "cp1251", "Windows-1251"),
        ("这是一个句子", "gbk", "GB18030"),
        (
            "Była mała, więc wzięła książkę i poszła do szkoły, gdzie uczyła się śpiewać.",
            "cp1250",
            "Windows-1250",
        ),
        ("Günaydın, bugün nasılsın? Çocuklar bahçede oynuyor.", "cp1254", "Windows-1254"),
    ],
)
def test_a_legacy_encoding_is_found_and_named(lines, caplog, text, encoding, name):
    assert lines(b"Plain English\n" * 5000 + text.encode(encoding))[-1] == text
    assert f"is read as {name}: if that is wrong" in caplog.text


@pytest.mark.parametrize(
    "text, encoding", [("naïve", "cp1252"), ("it’s 5 €", "cp1252"), ("„Grüße“", "cp1252")]
)
def test_too_little_evidence_is_refused_until_the_encoding_is_named(lines, text, encoding):
    content = b"Plain English\n" + text.encode(encoding)
    with pytest.raises(UserError, match="line 2 is not valid UTF-8.*--encoding"):
        lines(content)
    assert lines(content, encoding)[-1] == text


def test_a_file_that_is_read_twice_is_warned_of_once(lines, caplog):
    assert lines(RUSSIAN.encode("cp1251")) == lines(RUSSIAN.encode("cp1251"))
    assert caplog.text.count("Windows-1251") == 1


def test_the_flag_beats_a_guess_and_a_byte_order_mark_beats_the_flag(lines):
    assert lines(b"f\xfcr", "cp1251") == ["fьr"]
    for marked in ("utf-8-sig", "utf-16", "utf-32"):
        assert lines("für".encode(marked), "cp1251") == ["für"]


@pytest.mark.parametrize("text, encoding", [(GERMAN, "cp1252"), (RUSSIAN, "cp1251")])
def test_a_mix_of_utf8_and_a_legacy_encoding_is_refused(lines, text, encoding):
    legacy = f"{text}\n".encode(encoding) * 9
    with pytest.raises(UserError, match="line 2 is not valid UTF-8"):
        lines(f"{text}\n".encode() + legacy)
    with pytest.raises(UserError, match="has UTF-8 after line"):
        lines(legacy + b"plain\n" * 400_000 + text.encode())


def test_binary_data_is_refused(lines):
    with pytest.raises(UserError, match="is not text that can be read"):
        lines(bytes(range(256)) * 8)


def test_packing_is_known_by_its_bytes_and_not_by_its_name(tmp_path):
    for name, content in {"a.gz": b"plain\n", "a.xz": gzip.compress(b"plain\n")}.items():
        assert list(read_lines(save(tmp_path / name, content))) == ["plain"]


@pytest.mark.parametrize("encoding", ["klingon", "hex"])
def test_an_unknown_encoding_is_named(lines, encoding):
    with pytest.raises(UserError, match=f"--encoding={encoding} is unknown"):
        lines("a", encoding)


def test_a_cut_download_is_refused(lines):
    with pytest.raises(UserError, match="damaged or cut short"):
        lines(gzip.compress(b"a line\n" * 100)[:-10])


def test_an_endless_line_is_refused(lines):
    with pytest.raises(UserError, match="line 2 has over 1,000,000 characters"):
        lines("a\n" + "b" * 1_000_001)


def test_a_pipe_gives_each_line_before_the_next_is_written(monkeypatch):
    reading, writing = os.pipe()
    os.set_blocking(reading, False)  # So that reading ahead fails instead of hanging.
    with open(reading, "rb") as pipe, open(writing, "wb", buffering=0) as writer:
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(pipe))
        lines = read_lines("-")
        for text in ("one", "fünf", "", "two"):
            writer.write(f"{text}\n".encode())
            assert next(lines) == text


def test_sgm_gives_its_segments(tmp_path):
    text = '<refset>\n<seg id="1">AT&T &amp; a < b&copy=1</seg>\n<seg>two\n lines</seg><seg/>'
    assert list(read_sentences(save(tmp_path / "a", text))) == [
        "AT&T & a < b&copy=1",
        "two lines",
        "",
    ]


def test_an_open_segment_is_refused(tmp_path):
    with pytest.raises(UserError, match="line 1: this <seg> never ends"):
        list(read_sentences(save(tmp_path / "a.sgm", "<seg>a\n<seg>b</seg>\n")))
