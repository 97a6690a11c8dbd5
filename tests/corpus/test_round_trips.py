import bz2
import gzip
import html
import io
import lzma
import unicodedata
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.corpus.saving import PAIRS, TEXT_WRITERS, WRITERS, read, save

AWKWARD = [*"\"',;|\\<>&#= \x85\u2028", "NA", "null", "1.50", "2024-01-02", "e\u0301", "]]>"]


def pairs_with(*more):
    letters = st.characters(exclude_categories=("Cs", "Cc", "Cn"), exclude_characters="\ufeff")
    text = st.lists(st.sampled_from([*AWKWARD, *more]) | letters, min_size=1, max_size=6)
    side = text.map("".join).filter(str.strip)
    return st.lists(st.tuples(side, side), min_size=1, max_size=5)


def tidy(pairs):
    return [tuple(unicodedata.normalize("NFC", side.strip()) for side in pair) for pair in pairs]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("round_trips")


@pytest.mark.parametrize("name", WRITERS)
@given(pairs=pairs_with("\t", "\n"))
def test_any_pairs_come_back_from_each_format(folder, name, pairs):
    assert read(save(folder / name, WRITERS[name](pairs))) == tidy(pairs)


@given(pairs=pairs_with("\t", "\r", "\x0c"))
def test_any_pairs_come_back_from_aligned_text(folder, pairs):
    pairs = [("A first", "pair"), *pairs]
    for side in (0, 1):
        save(folder / f"side{side}", "".join(pair[side] + "\n" for pair in pairs))
    assert read(f"{folder}/side0,{folder}/side1") == tidy(pairs)


@given(pairs=pairs_with("\t"))
def test_any_pairs_come_back_from_sgm(folder, pairs):
    for side in (0, 1):
        segments = "".join(f'<seg id="1">{html.escape(pair[side])}</seg>\n' for pair in pairs)
        save(folder / f"{side}.sgm", f'<srcset>\n<doc docid="d">\n{segments}</doc>\n</srcset>\n')
    assert read(f"{folder}/0.sgm,{folder}/1.sgm") == tidy(pairs)


@given(pairs=pairs_with())
def test_any_pairs_come_back_from_a_tsv_with_a_stray_quote(folder, pairs):
    pairs = [('"Go," he said.', "Geh."), *pairs]
    assert read(save(folder / "a.tsv", "".join(f"{a}\t{b}\n" for a, b in pairs))) == tidy(pairs)


SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 with no bom": lambda text: text.encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\r\n", "\n").replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\r\n", "\n").replace("\n", "\r"),
    "no final newline": str.rstrip,
    "blank rows": lambda text: text.replace("\n", "\n \n\n"),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_the_way_a_file_was_saved_changes_no_pair(tmp_path, way):
    encoding = "cp1252" if way == "windows-1252" else ""  # A few accents do not show it.
    for name, write in TEXT_WRITERS.items():
        path = save(tmp_path / name, SAVED_AS[way](write(PAIRS)))
        assert read(path, encoding=encoding) == PAIRS, name


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_is_read_in_each_packing(tmp_path, name):
    content = save(tmp_path / name, WRITERS[name](PAIRS)).read_bytes()
    for suffix, packer in {"gz": gzip, "bz2": bz2, "xz": lzma}.items():
        assert read(save(tmp_path / f"{name}.{suffix}", packer.compress(content))) == PAIRS
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"folder/{name}", content)
    assert read(save(tmp_path / "a.zip", stream.getvalue())) == PAIRS


@pytest.mark.parametrize("name", WRITERS)
def test_a_format_is_known_without_its_suffix(tmp_path, name):
    assert read(save(tmp_path / "download", WRITERS[name](PAIRS))) == PAIRS


@pytest.mark.parametrize("name", WRITERS)
def test_the_languages_reverse_each_format(tmp_path, name):
    path = save(tmp_path / name, WRITERS[name](PAIRS))
    reverse = [(de, en) for en, de in PAIRS]
    assert read(path, source_lang="de", target_lang="en") == reverse
    assert read(path, source_lang="deu") == reverse
    assert read(path, target_lang="German") == PAIRS
