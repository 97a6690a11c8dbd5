"""Java's .properties, against the javaproperties package and against Java itself."""

import re
import shutil
import subprocess

import javaproperties
import pytest

from t2t_keras import UserError
from t2t_keras.formats import limits
from t2t_keras.formats.document import State
from t2t_keras.text.segments import Code, Translated, written
from tests import engines
from tests.formats.round_trip import awkward, copied, read, saved

PLAIN = r"""# The head of the file.

# A verb.
! It isn't continued. \
open = Open the caf\u00e9 \uD83D\uDE00
	colon:Tab\tand\nline \\ \q
space   It's # no comment
spaced\ key\:\==\ lead and trail\u0020
long = One, \
       two, \
       # three\\
bro\
  ken \
  : = Value
empty =
alone
=No key
range = It's between {min} and {max}
"""
FORMATS = r"""user = {0} doesn''t own '{0}' or '{'
slip = Can't open {0}, it's {1,number,#.0}
files = There {1,choice,0#aren''t any|1#is '#'1|1<aren''''t {1,number} '|' {0}} here
"""
JAVA = """
import java.io.*;
import java.nio.file.*;
import java.text.MessageFormat;
import java.util.*;

class Show {
  public static void main(String[] paths) throws Exception {
    for (String path : paths) {
      Properties latin = new Properties(), utf8 = new Properties();
      latin.load(new FileInputStream(path));
      utf8.load(Files.newBufferedReader(Path.of(path)));
      if (!latin.equals(utf8)) throw new Exception(path);
      for (String key : List.of("user", "slip", "files"))
        for (int n = 0; n < 3; n++) {
          var format = new MessageFormat(latin.getProperty(key), Locale.ROOT);
          utf8.put(key + n, format.format(new Object[] {"Ann", n}));
        }
      utf8.store(new FileOutputStream(path + ".shown"), null);
    }
  }
}
"""


def texts(document):
    return {unit.key: written(unit.source) for unit in document.units}


def translated(tmp_path, text, translator):
    (tmp_path / "a.properties").write_text(text)
    translator.translate_file(tmp_path / "a.properties", tmp_path / "b.properties")
    return (tmp_path / "b.properties").read_text()


@pytest.mark.parametrize("encoding", ["ascii", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_values_are_those_that_java_reads_and_a_copy_keeps_every_byte(encoding, ending):
    data = (PLAIN + FORMATS + "last = End\\").replace("\n", ending).encode(encoding)
    document = read("properties", data)
    assert texts(document).items() > javaproperties.loads(PLAIN + "last = End\\").items()
    assert document.units[0].note == "A verb.\nIt isn't continued. \\"
    assert copied(document) == data


def test_awkward_translations_read_back_as_written_and_are_ascii():
    document = read("properties", PLAIN + FORMATS)
    for seed in range(30):
        translations = awkward(document, seed)
        translations[7] = translations[0]  # A key that has no separator yet.
        found = javaproperties.loads(saved(document, translations).decode("ascii"))
        assert list(found) == [unit.key for unit in document.units]
        for index, key in enumerate(javaproperties.loads(PLAIN)):
            assert found[key] == written(translations[index].segment)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("javac"), reason="needs a JDK")
def test_java_shows_each_awkward_translation_as_written(tmp_path):
    document = read("properties", PLAIN + FORMATS)

    def with_awkward_branches(code, seed):
        def changed(number, branch):
            inner = document._replace(units=[document.units[0]._replace(source=branch)])
            return awkward(inner, 100 * seed + number)[0].segment

        parts = [x if isinstance(x, str) else changed(n, x) for n, x in enumerate(code.parts)]
        return Code(code.role, code.text, code.node, parts)

    def shown(segment, count):
        def piece(item):
            if isinstance(item, Code):
                return shown(item.parts[2 * count + 1], count) if item.parts else item.text
            item = item.replace("{0}", "Ann").replace("{1,number}", str(count))
            return item.replace("{1,number,#.0}", f"{count or ''}.0")

        return "".join(map(piece, segment))

    expected = {}
    for seed in range(200):
        segments = {
            index: [x if isinstance(x, str) else with_awkward_branches(x, seed) for x in y.segment]
            for index, y in awkward(document, seed).items()
        }
        path = tmp_path / str(seed)
        path.write_bytes(saved(document, {n: Translated(x) for n, x in segments.items()}))
        by_key = {document.units[index].key: segment for index, segment in segments.items()}
        expected[path] = {key: written(by_key[key]) for key in javaproperties.loads(PLAIN)}
        for key in javaproperties.loads(FORMATS):
            expected[path] |= {f"{key}{count}": shown(by_key[key], count) for count in range(3)}
    (tmp_path / "Show.java").write_text(JAVA)
    subprocess.run(["java", tmp_path / "Show.java", *expected], check=True)
    for path, messages in expected.items():
        found = javaproperties.loads(path.with_suffix(".shown").read_bytes())
        assert {key: found[key] for key in messages} == messages


def test_apostrophes_are_doubled_only_beside_a_numbered_argument(tmp_path):
    translator = engines.in_english(lambda text: text.replace("The ", "L'"))
    output = translated(tmp_path, "a=The user {0}\nb=The user {name}\nc=The user\n", translator)
    assert output == "a=L''user {0}\nb=L'user {name}\nc=L'user\n"


def test_the_branches_of_a_choice_are_translated_and_its_quotes_are_not_shown(tmp_path):
    output = translated(tmp_path, FORMATS, translator := engines.shouting())
    assert output.splitlines() == [
        "user = {0} DOESN''T OWN '{0}' OR '{'",
        "slip = CAN''T OPEN {0}, IT''S {1,number,#.0}",
        "files = THERE {1,choice,0#AREN''T ANY|1#IS '#'1|1<AREN''''T {1,number} '|' {0}} HERE",
    ]
    assert "aren't any" in translator.engine.asked
    assert any(text.startswith("aren't 5 ") for text in translator.engine.asked)
    assert not any("''" in text for text in translator.engine.asked)


def test_an_expression_is_copied_but_for_the_strings_that_it_shows(tmp_path):
    text = "a=over ${kind == 'open' ? 'or the end' : f.format('%.1f of', x)} {value} ${y}\n"
    translator = engines.in_english(lambda text: text.upper().replace("THE ", "L'"))
    assert translated(tmp_path, text, translator) == text.replace("over", "OVER").replace(
        "or the end", r"OR L\u2019END"
    )


def test_a_percent_sign_is_doubled_only_in_a_format():
    document = read("properties", "a=Half of %s\nb=Half of %HOME%")
    translations = {0: Translated(["50 % der %s"]), 1: Translated(["50 % der %HOME%"])}
    assert saved(document, translations) == b"a=50 %% der %s\nb=50 % der %HOME%"


@pytest.mark.parametrize(
    ("text", "encoding", "expected"),
    [
        ("a=Hi\nb=þér ð\n", "iso8859-1", r"\u00e4\u0153"),
        ("a=Hi\nb=þér ð\n", "utf-8", "äœ"),
        ("# © Ann\na=Hi\nb=\\u00fe\\u00e9r \\u00f0\n", "utf-8", r"\u00e4\u0153"),
    ],
)
def test_a_file_stays_in_its_encoding(text, encoding, expected):
    document = read("properties", text.encode(encoding))
    assert texts(document)["b"] == "þér ð"
    output = saved(document, {0: Translated(["äœ"])})
    assert output == text.replace("Hi", expected).encode(encoding)


def test_switches_classes_and_references_are_no_prose():
    text = "a=true\nb=org.example.Main\nc={app.size.message}\nd=True story\ne=e.g."
    states = [unit.state for unit in read("properties", text).units]
    assert states == [State.LOCKED] * 3 + [State.EMPTY] * 2


def test_each_entry_of_the_outline_is_a_file_by_itself():
    document = read("properties", PLAIN, "")
    text, root, _ = document.outline()
    assert text[: root.inside] == "# The head of the file."
    assert re.match("# A verb", text[root.children[0].comment_start :])
    assert [list(entry.units) for entry in root.children] == [[n] for n in range(10)]
    for entry, pair in zip(root.children, javaproperties.loads(PLAIN).items(), strict=True):
        assert javaproperties.loads(text[entry.start : entry.end]) == dict([pair])
        assert entry.name == pair[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [("a=b\nc=C:\\users", r"line 2: \\u needs four"), ("a\nb\nc\nd", "has over 3 messages")],
)
def test_a_file_that_is_damaged_or_too_large_is_refused(monkeypatch, text, message):
    monkeypatch.setattr(limits, "MAX_UNITS", 3)
    with pytest.raises(UserError, match=message):
        read("properties", text)
