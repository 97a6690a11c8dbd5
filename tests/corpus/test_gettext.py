import gettext
import io
import shutil
import subprocess
from collections import Counter

import pytest

from tests.corpus.saving import read, refusal, save

UTF8 = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n'
SPELLINGS = {
    "bare keywords": ('msgid\n"a"\nmsgstr\n\n"b"', "b"),
    "no spaces": ('msgid"a"msgstr"b"', "b"),
    "tabs": ('\tmsgid\t"a"\n\tmsgstr\t"b"', "b"),
    "strings side by side": ('msgid "" "a"\nmsgstr "b" "c"', "bc"),
    "a comment after a string": ('msgid "a"\nmsgstr "b # c" # "d"', "b # c"),
    "odd comments": ('#note\n#----\n#| msgid "old"\nmsgid "a"\nmsgstr "b"', "b"),
    "octal bytes": (r'msgid "a" msgstr "f\303" "\274r \101"', "für A"),
    "hexadecimal bytes": (r'msgid "a" msgstr "\xc3\xBC \x41"', "ü A"),
    "letter escapes": (r'msgid "a" msgstr "b\t\"\\n\a\v\f\b."', 'b\t"\\n\a\v\f\b.'),
    "a joined line": ('msgid "a"\nmsgstr "b\\\nc"', "bc"),
    "a line separator": ('msgid "a"\nmsgstr "b\u2028c"', "b\u2028c"),
    "a domain": ('domain "messages"\nmsgid "a"\nmsgstr "b"', "b"),
    "tight flags": ('#,c-format,fuzzy\nmsgid "x" msgstr "y"\nmsgid "a" msgstr "b"', "b"),
    "old flags": ('#! fuzzy\nmsgid "x" msgstr "y"\nmsgid "a" msgstr "b"', "b"),
}


@pytest.mark.parametrize("text, target", SPELLINGS.values(), ids=SPELLINGS)
def test_each_spelling_of_an_entry_is_read(tmp_path, text, target):
    assert read(save(tmp_path / "a.po", UTF8 + text)) == [("a", target)]


def compiled(content):
    if not shutil.which("msgfmt"):
        pytest.skip("needs GNU msgfmt: install gettext")
    done = subprocess.run(
        ["msgfmt", "-o", "-", "-"], input=content, capture_output=True, check=True
    )
    return gettext.GNUTranslations(io.BytesIO(done.stdout))


@pytest.mark.parametrize("text", [text for text, _ in SPELLINGS.values()], ids=SPELLINGS)
def test_gnu_msgfmt_reads_each_spelling_alike(tmp_path, text):
    path = save(tmp_path / "a.po", UTF8 + text)
    messages = compiled(path.read_bytes())._catalog
    assert dict(read(path)) == {source: target for source, target in messages.items() if source}


def test_escaped_bytes_are_in_the_charset_of_the_catalogue(tmp_path):
    entry = r'msgid "a" msgstr "\344\340"'
    assert read(save(tmp_path / "a.po", UTF8.replace("UTF-8", "CP1251") + entry)) == [("a", "да")]
    assert "are not valid UTF-8" in refusal(save(tmp_path / "a.po", UTF8 + entry))


@pytest.mark.parametrize(
    "text",
    ['msgid "a"\nmsgstr "b', 'msgid "a"\nmsgid "b"', 'msgid "a"\nmsgstr "b" c', '\n"a"']
    + ['msgid "a" msgstr "b"\nmsgstr "c"', 'msgid "a"\n<<<<<<< HEAD', 'msgctxt "a"\nmsgstr "b"'],
)
def test_a_broken_entry_is_named_by_line(tmp_path, text):
    assert "line 2 is not valid" in refusal(save(tmp_path / "a.po", text))


def test_a_text_of_many_lines_has_a_limit(tmp_path):
    text = 'msgid "a"\nmsgstr\n' + f'"{"b" * 100_000}"\n' * 11
    assert "line 13: a text has over 1,000,000 characters" in refusal(save(tmp_path / "a.po", text))


ARABIC = "n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : n%100>=3 && n%100<=10 ? 3 : n%100>=11 ? 4 : 5"
RUSSIAN = "n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2"
SLOVENE = "n%100==1 ? 0 : n%100==2 ? 1 : n%100==3 || n%100==4 ? 2 : 3"


def plural(rule, forms, sources=("One file", "%d files")):
    header = f'msgid "" msgstr "Plural-Forms: nplurals={len(forms)}; plural={rule};\\n"\n'
    entry = 'msgid "{}"\nmsgid_plural "{}"\n'.format(*sources)
    entry += "".join(f'msgstr [ {number} ] "{form}"\n' for number, form in enumerate(forms))
    return header * bool(rule) + entry


@pytest.mark.parametrize(
    "rule, forms, singular, several",
    [
        (ARABIC, ["none", "one", "two", "%d few", "%d many", "%d other"], "one", "%d few"),
        (ARABIC, ["none", "one", "two", "a few", "%d many", "%d other"], "one", "%d many"),
        (ARABIC, ["none", "one", "%d two", "", "", ""], "one", None),
        (SLOVENE, ["one", "%d dual", "%d few", "%d other"], "one", "%d few"),
        (RUSSIAN, ["%d as for 21", "%d few", "%d many"], None, "%d few"),
        ("n > 1", ["one", "%d other"], "one", "%d other"),
        ("n == 1", ["%d other", "one"], "one", "%d other"),
        ("0", ["%d any"], None, "%d any"),
        ("", ["%d any"], None, "%d any"),
        ("EXPRESSION", ["one", "%d other"], "one", "%d other"),
        ("", ["none", "one", "%d other"], None, None),
    ],
)
def test_plural_forms_follow_the_rule(tmp_path, rule, forms, singular, several):
    pairs = dict(read(save(tmp_path / "a.po", plural(rule, forms))))
    assert (pairs.get("One file"), pairs.get("%d files")) == (singular, several)


def test_a_dual_is_no_plural_even_without_a_count(tmp_path):
    text = plural(ARABIC, ["none", "one", "two", "few", "many", "other"], ("house", "houses"))
    assert read(save(tmp_path / "a.po", text)) == [("house", "one"), ("houses", "few")]


def test_a_form_that_fits_no_source_is_counted(tmp_path):
    dropped = Counter()
    text = plural("n != 1", ["{n} Datei", "{n} Dateien"], ("One file", "{n} files"))
    assert read(save(tmp_path / "a.po", text), dropped) == [("{n} files", "{n} Dateien")]
    assert dropped == {"catalogue header": 1, "plural forms with other placeholders": 1}


def test_real_catalogues_give_what_gnu_gettext_answers(real_data):
    for path in sorted((real_data / "localisation" / "other").glob("*.po")):
        answers = {target.strip() for target in compiled(path.read_bytes())._catalog.values()}
        pairs = read(path)
        assert len(pairs) > 300
        assert {target for _, target in pairs} <= answers
