import gzip
import io
import os

import pytest

from t2t_keras.corpus.lines import read_lines, read_sentences
from t2t_keras.errors import UserError
from tests.corpus.saving import save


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
    assert lines(b"plain\n" * 100_000 + "„Grüße“\n".encode("cp1252"))[-1] == "„Grüße“"
    assert "Windows-1252" in caplog.text


@pytest.mark.parametrize(
    "content", [b"\xc3\xbc\nb\xfcd\n", b"good\n\xff\xfe bad\n", b"\xc3\xbc\n\xc3"]
)
def test_broken_utf8_is_named_by_line(lines, content):
    with pytest.raises(UserError, match="a, line 2 is not valid UTF-8"):
        lines(content)


@pytest.mark.parametrize(
    "text, encoding", [("Привет, мир", "cp1251"), ("这是一个句子", "gbk"), ("Była mała", "cp1250")]
)
def test_another_legacy_encoding_is_not_taken_for_windows_1252(lines, text, encoding):
    with pytest.raises(UserError, match="--encoding"):
        lines(text.encode(encoding))
    assert lines(text.encode(encoding), encoding) == [text]


def test_utf8_late_in_a_windows_file_is_refused(lines):
    with pytest.raises(UserError, match="line 400002 is UTF-8 but earlier lines are not"):
        lines(b"f\xfcr\n" + b"plain\n" * 400_000 + "für\n".encode())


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
