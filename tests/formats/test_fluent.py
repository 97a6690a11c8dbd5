"""Fluent. In the slow test, its JavaScript parser reads what is written."""

import json
import shutil
import subprocess

import pytest
from fluent.syntax import parse

from t2t_keras import UserError
from t2t_keras.formats import limits
from t2t_keras.formats.document import State
from t2t_keras.text.segments import Code, Role, Translated, written
from tests.formats.round_trip import awkward, copied, read, rewritten, saved

SAMPLE = """\
### The shop.

-brand = Corner Shop
    .gender = feminine
# A greeting.
hello = Hello {$name}, this is { -brand }{"!"}
    .title = A { "{" }brace
    .accesskey = H
button =
    .label = Buy
    .style = width: 3em
block =
    First line
      indented

    Last <a href="{ $url }">line</a>
wrapped = A sentence by { -brand }
  goes on here
files = { $n ->
    [0] No files
    [one] One file
   *[other]
        { NUMBER($n) } files
}
around = You have { $n ->
        [one] a cat
       *[other] { $n } cats
    } that { $n ->
        [one] sleeps
       *[other] sleep
    }.
nested =
    { $gender ->
        [female] { $n ->
            [one] She has a dog
           *[other] She has { $n } dogs
        }
       *[other] They have dogs
    }
"""


def sentences(resource):
    """From a parser's tree to each message's text for each choice of variants."""

    def expand(elements, chosen):
        for at, element in enumerate(elements):
            if (select := element.get("expression", {})).get("variants"):
                name = select["selector"]["id"]["name"]
                for variant in select["variants"]:
                    key = variant["key"].get("name") or variant["key"]["value"]
                    inner = [*elements[:at], *variant["value"]["elements"], *elements[at + 1 :]]
                    if chosen.get(name, key) == key:
                        yield from expand(inner, chosen | {name: key})
                return
        yield tuple(chosen.values()), "".join(map(text, elements))

    def text(element):
        inner = element.get("expression", element)
        return inner.get("value", "@")

    assert "Junk" not in [each["type"] for each in resource["body"]]
    return [
        (part["id"]["name"], choice, sentence)
        for message in resource["body"]
        for part in [message, *message.get("attributes", [])]
        if part.get("value")
        for choice, sentence in expand(part["value"]["elements"], {})
    ]


def parsed(data):
    return sentences(parse(data.decode(), with_spans=False).to_json())


def assert_as_written(found, translations):
    assert [each[:2] for each in found] == [each[:2] for each in parsed(SAMPLE.encode())]
    for index, translated in translations.items():
        shown = [
            "@" if isinstance(x, Code) and x.role is Role.WORD else x for x in translated.segment
        ]
        assert found[index][2] == written(shown).replace("{ $url }", "@")


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_copy_is_the_same_file(end):
    text = SAMPLE.replace("\n", end)
    assert copied(read("fluent", text)).decode() == text


@pytest.mark.parametrize("seed", range(6))
def test_awkward_translations_read_back_as_written(seed):
    document = read("fluent", SAMPLE.replace("\n", "\r\n") if seed % 3 == 0 else SAMPLE)
    translations = awkward(document, seed)
    assert_as_written(parsed(saved(document, translations)), translations)


@pytest.mark.parametrize("layout", ["a = b", "a =\n  b"])
@pytest.mark.parametrize("text", ["", " a ", "\na\n", "[a]\n*b\n .c", "a\n \n\n  b", "}{"])
def test_spaces_and_signs_that_are_syntax_are_written_as_literals(layout, text):
    assert parsed(read("fluent", layout).write({0: Translated([text])})) == [("a", (), text)]


def test_only_the_words_change_and_a_sentence_around_a_selector_is_whole():
    document = read("fluent", SAMPLE)
    output = saved(document, rewritten(document, str.upper)).decode()
    for expected in [
        "-brand = Corner Shop\n    .gender = feminine\n# A greeting.\nhello = HELLO {$name}, THIS",
        ".label = BUY\n    .style = width: 3em\n",
        "block =\n    FIRST LINE\n      INDENTED\n\n    LAST",
        '<a href="{ $url }">LINE',
        "wrapped = A SENTENCE BY { -brand }\n  GOES ON HERE\n",
        "    [one] ONE FILE\n   *[other]\n        { NUMBER($n) } FILES\n}\n",
        "around = { $n ->\n        [one] YOU HAVE A CAT THAT SLEEPS.\n"
        "       *[other] YOU HAVE { $n } CATS THAT SLEEP.\n    }\n",
    ]:
        assert expected in output


def test_two_selectors_side_by_side_are_written_one_inside_the_other():
    text = "a = { $m ->\n  [one] A cat\n *[other] Cats\n} and "
    text += "{ $n ->\n  [one] a dog\n *[other] dogs\n}"
    document = read("fluent", text)
    assert document.units[1].plural_form == "one/other"
    assert parsed(saved(document, rewritten(document, str.upper))) == [
        (name, choice, sentence.upper()) for name, choice, sentence in parsed(text.encode())
    ]


def test_terms_settings_and_refused_messages_are_counted_and_stay():
    text = SAMPLE + "# Do not translate Acme.\na = Acme\n# Do not translate Acme.\nb = Try Acme\n"
    locked = [x.key for x in read("fluent", text).units if x.state is State.LOCKED]
    assert locked == ["-brand", "-brand.gender", "hello.accesskey", "button.style", "a"]


@pytest.mark.parametrize(
    ("language", "forms"),
    [
        ("fr", ["one", "many", "other"]),
        ("ro", ["one", "few", "other"]),
        ("ru", ["one", "few", "many", "other"]),
        ("ja", ["other"]),
    ],
)
def test_plurals_have_the_forms_of_their_language(language, forms):
    document = read("fluent", SAMPLE, language)
    for data in (document.write({}), saved(document, awkward(document, 1))):
        found = [(name, *choice) for name, choice, _ in parsed(data) if choice]
        assert found == [
            *(("files", form) for form in ["0", *forms]),
            *(("around", form) for form in forms),
            *(("nested", "female", form) for form in forms),
            ("nested", "other"),
        ]


def test_each_form_is_translated_with_a_number_of_its_own():
    units = [x for x in read("fluent", SAMPLE, "ru").units if x.key == "files"]
    counts = [[x.count for x in unit.source if isinstance(x, Code)] for unit in units]
    assert counts == [[], [1], [4], [5], [None]]


def test_an_ordinal_has_the_forms_for_ordinals_and_a_default_that_goes_is_replaced():
    text = 'a = { NUMBER($n, type: "ordinal") ->\n *[one] first\n  [two] second\n  [other] next\n}'
    assert read("fluent", text).write({}).decode().endswith("->\n *[other] next\n}")


def test_a_default_stands_for_a_missing_other():
    text = "a = { $n ->\n  [one] kot\n  [few] koty\n *[many] kotów\n}\n"
    document = read("fluent", text, "", "pl")
    assert (document.units[-1].plural_form, document.units[-1].source) == ("other", ["kotów"])
    assert document.write({}).decode() == text
    assert (
        read("fluent", text, "ja", "pl").write({}).decode() == "a = { $n ->\n *[other] kotów\n}\n"
    )


def test_a_selector_that_is_no_plural_keeps_its_variants():
    text = "a = { PLATFORM() ->\n  [macos] Preferences\n *[other] Options\n}\n"
    document = read("fluent", text, "ru")
    assert [x.key for x in document.units] == ["a[macos]", "a[other]"]
    assert copied(document).decode() == text


def test_what_is_not_translated_is_named():
    many = " ".join(f"{{ ${name} ->\n *[other] b\n}}" for name in "abcd")
    document = read("fluent", f"a = b\na = c\nb = {many}")
    assert [place for place, _ in document.left_out] == ["line 2", "line 3"]


def test_the_outline_goes_down_to_variants():
    document = read("fluent", SAMPLE, "")
    found = {}

    def walk(entry, path):
        found["/".join(path)] = entry
        return [*entry.units, *(n for x in entry.children for n in walk(x, (*path, x.name)))]

    assert walk(document.outline().root, ()) == list(range(len(document.units)))
    texts = {path: SAMPLE[entry.start : entry.end] for path, entry in found.items()}
    assert texts["hello/.accesskey"] == ".accesskey = H"
    assert texts["files/value/other"] == "*[other]\n        { NUMBER($n) } files"
    assert texts["nested/value/female/one"] == "[one] She has a dog"
    assert texts["-brand"] == "-brand = Corner Shop\n    .gender = feminine"
    assert SAMPLE[found["hello"].comment_start : found["hello"].inside] == "# A greeting.\nhello ="


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a = b\nc = { d\n\ne = f\n", "line 2: this is not valid Fluent"),
        ("a = { $n ->\n  [one] b\n}\n", "line 3: .*default"),
        ("a = b\n\t.title = c\n", "line 2: .*in place of the tab"),
        ("a = b\rc = d\r", "save it with LF"),
        ("a = " + "{" * 2000, "nested too deep"),
        ("a = b\n" * 51 + "}", "over 50 messages"),
    ],
)
def test_a_damaged_file_gets_its_place_and_cause(text, message, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNITS", 50)
    with pytest.raises(UserError, match=message):
        read("fluent", text)


@pytest.mark.slow
def test_the_javascript_parser_reads_awkward_translations_as_written():
    load = "const { parse } = require('@fluent/syntax');"
    if not shutil.which("node") or subprocess.run(["node", "-e", load]).returncode:
        pytest.skip("needs npm's @fluent/syntax on NODE_PATH")
    document = read("fluent", SAMPLE)
    rounds = [awkward(document, seed) for seed in range(100)]
    files = json.dumps([saved(document, each).decode() for each in rounds]).encode()
    program = f"""{load} const files = JSON.parse(fs.readFileSync(0));
        console.log(JSON.stringify(files.map(text => parse(text, {{ withSpans: false }}))))"""
    output = subprocess.check_output(["node", "-e", program], input=files)
    for resource, translations in zip(json.loads(output), rounds, strict=True):
        assert_as_written(sentences(resource), translations)
