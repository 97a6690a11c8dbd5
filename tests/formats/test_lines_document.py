"""A file of lines as a document."""

from t2t_keras.formats.read_back import written_safely
from t2t_keras.text.segments import Translated
from tests.formats.round_trip import read


def test_the_outline_has_each_line_without_its_white_space():
    text, root, _ = read("lines", "  One\r\n\r\nTwo ", "").outline()
    found = [(text[entry.start : entry.end], entry.units) for entry in root.children]
    assert found == [("One", [0]), ("", [1]), ("Two", [2])]


def test_a_translation_that_would_shift_the_lines_is_left_out():
    translations = {0: Translated(["Eins\nund\n"]), 1: Translated(["Zwei\n"])}
    assert written_safely(read("lines", "One\nTwo\n"), translations) == (b"One\nZwei\n", [0])
