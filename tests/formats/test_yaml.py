"""Rails and plain YAML. ruamel.yaml reads what is written, and in the slow tests Ruby does."""

import json
import shutil
import subprocess

import pytest
from ruamel.yaml import YAML

from t2t_keras import UserError
from t2t_keras.formats import limits
from t2t_keras.formats.document import State
from t2t_keras.text.segments import Code, Translated, written
from tests.formats.round_trip import awkward, copied, read, rewritten, saved

SAMPLE = """\
# The shop.
---
en:
  shared: &shared
    # A verb.
    save: Save
    name: &name 'The café''s 😀 name'  # Short.
  form:
    <<: *shared
    title: *name
    "no": "Tab\\there, %{name}"
    wrapped: A sentence
      on two lines
    tagged: !!str 12 apples
    empty:
  literal: |  # Kept.
    First line
      indented

    Last line
  folded: >-
    One long sentence that is folded
    over two lines.

    Another.
  stated: |2+
      Deeper
    Shallow

  days: [~, Monday, "Tuesday", {at: Noon}]
  steps:
  - First
  - name: Second
    size: 1,000
  flags: {a: true, b: 1.5, c: 2001-02-03}
  files:  # Counted.
    zero: No files
    # Just one.
    one: One file  # Here.
    other: "%{count} files"
  cats: {one: "%{count} cat", other: "%{count} cats"}
  date:
    formats:
      long: "%B %-d at %H:%M"
"""


def loaded(data):
    return YAML(typ="safe", pure=True).load(data)


def at(tree, unit):
    for name in filter(None, [*unit.key.split("."), unit.plural_form]):
        tree = tree[int(name) if isinstance(tree, list) else name]
    return tree


def shape(tree):
    if isinstance(tree, dict):
        return [(key, shape(value)) for key, value in tree.items()]
    if isinstance(tree, list):
        return list(map(shape, tree))
    return str if isinstance(tree, str) else tree


def translated(text, change=str.upper, **languages):
    document = read("yaml", text, **languages)
    return saved(document, rewritten(document, change)).decode()


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_copy_differs_only_in_its_root_key(end):
    text = SAMPLE.replace("\n", end)
    assert copied(read("yaml", text)).decode() == text.replace("\nen:", "\nde:")


@pytest.mark.parametrize("seed", range(6))
def test_awkward_translations_read_back_as_written(seed):
    document = read("yaml", SAMPLE.replace("\n", "\r\n") if seed % 3 == 0 else SAMPLE)
    translations = awkward(document, seed)
    tree = loaded(saved(document, translations))["de"]
    assert shape(tree) == shape(loaded(SAMPLE)["en"])
    assert tree["form"]["title"] == tree["shared"]["name"]
    for index, each in translations.items():
        assert at(tree, document.units[index]) == written(each.segment)


def test_each_scalar_keeps_its_style():
    output = translated(SAMPLE, lambda text: text.upper().replace("COUNT", "count"))
    for expected in [
        "save: SAVE\n    name: &name 'THE CAFÉ''S 😀 NAME'  # Short.",
        "tagged: !!str 12 APPLES\n",
        "|  # Kept.\n    FIRST LINE\n      INDENTED\n\n    LAST LINE\n",
        ">-\n    ONE LONG SENTENCE THAT IS FOLDED OVER\n    TWO LINES.\n\n    ANOTHER.\n",
        '|2+\n      DEEPER\n    SHALLOW\n\n  days: [~, MONDAY, "TUESDAY", {at: NOON}]',
    ]:
        assert expected in output


@pytest.mark.parametrize("text", ["No", "oFF", "1,000", "1e3", ":a", "a: b", "a #b", "%{a}", ""])
def test_what_would_be_no_string_is_quoted(text):
    data = read("yaml", "a: b\n").write({0: Translated([text])})
    assert data.decode() == f'a: "{text}"\n'


@pytest.mark.parametrize(
    ("language", "forms"),
    [
        ("fr", "zero one many other"),
        ("ro", "zero one few other"),
        ("ru", "zero one few many other"),
        ("ja", "zero other"),
    ],
)
def test_plurals_have_the_forms_of_their_language(language, forms):
    document = read("yaml", SAMPLE, language)
    tree = loaded(saved(document, awkward(document, 1)))[language]
    assert list(tree["files"]) == forms.split() and list(tree["cats"]) == forms.split()[1:]
    again = read("yaml", copied(document), "", language)
    assert [(x.key, x.plural_form) for x in again.units] == [
        (x.key, x.plural_form) for x in document.units
    ]


def test_a_new_form_has_a_number_of_its_own_and_comments_stay():
    document = read("yaml", SAMPLE, "ro")
    (few,) = (x for x in document.units if (x.key, x.plural_form) == ("files", "few"))
    assert [x.count for x in few.source if isinstance(x, Code)] == [5]
    assert '# Just one.\n    one: One file  # Here.\n    few: "%{count} files"\n' in (
        document.write({}).decode()
    )


@pytest.mark.parametrize("keys", ["other", "one two", "one next other"])
def test_keys_that_only_look_like_plural_forms_stay(keys):
    text = "".join(f"  {key}: Word\n" for key in keys.split())
    assert copied(read("yaml", f"a:\n{text}", "ru")).decode() == f"a:\n{text}"


@pytest.mark.parametrize(
    ("root", "language", "expected"),
    [
        ("en", "pt_br", "pt-BR"),
        ("en", "no", '"no"'),
        ("'en-GB'", "de", "'de'"),
        (":en", "de", ":de"),
        ("nav", "de", "nav"),
    ],
)
def test_the_root_key_names_the_new_language(root, language, expected):
    assert translated(f"{root}:\n  a: b", target_lang=language) == f"{expected}:\n  a: B"


def test_patterns_and_references_are_counted_and_stay():
    text = """en:
      link: :a.b
      date: {formats: {short: "%b %d of %Y"}}
      number: {human: {format: {delimiter: and}, units: {thousand: Thousand}}}
      other: ["#fff", "https://a.org/b", "%-d %^b", 7, "%<sum>.2f for %who%"]"""
    units = read("yaml", text).units
    assert [x.source[0] for x in units if x.state is State.EMPTY][0] == "Thousand"
    assert [x.state is State.LOCKED for x in units] == [1, 1, 1, 0, 1, 1, 1, 0]
    assert '"%<sum>.2f FOR %who%"' in translated(text)


def test_what_is_not_translated_is_named():
    text = "a: x\nb: Yes\na: y\nc:\n  one: &one One\n  other: '%{count} more'\n"
    assert [place for place, _ in read("yaml", text).left_out] == ["line 1", "line 2", "line 5"]


def test_each_document_has_its_own_keys():
    text = "en:\n  a.b: one\n---\nen:\n  a.b: two\n...\n---\n- three\n"
    units = read("yaml", text).units
    assert [(x.context, x.key) for x in units] == [("", "a\\.b"), ("1", "a\\.b"), ("2", "0")]
    assert translated(text) == "de:\n  a.b: ONE\n---\nde:\n  a.b: TWO\n...\n---\n- THREE\n"


def test_the_outline_has_each_unit_once_under_names_without_a_language():
    document = read("yaml", SAMPLE, "")
    found = {}

    def walk(entry, path):
        found[path] = entry
        return [*entry.units, *(n for x in entry.children for n in walk(x, (*path, x.name)))]

    assert walk(document.outline().root, ()) == list(range(len(document.units)))
    texts = {"/".join(path): SAMPLE[x.start : x.end] for path, x in found.items()}
    assert texts["/files/one"] == "one: One file"
    assert texts["/steps/0"] == "- First"
    assert texts["/steps/1"] == "- name: Second\n    size: 1,000"
    assert texts["/stated"].endswith("Shallow") and texts["/form/<<"] == "<<: *shared"
    assert SAMPLE[found["", "shared", "save"].comment_start :].startswith("# A verb.\n")
    assert SAMPLE[: found["", "shared"].inside].endswith("shared: &shared")
    assert [unit.note for unit in document.units[:3]] == ["A verb.", "", ""]
    assert found["", "form"].comment_start is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: b\nc: d: e\n", "line 2: this is not valid YAML"),
        ("a:\n\tb: c\n", "line 2: .*in place of the tab"),
        ("é: b\nc: d\x7f\n", "line 2: YAML allows no control character"),
        ("a: b\nc: *required\n", r"line 2: \*required has no anchor"),
        ("a: " + "[" * 200, "nested over 100 deep"),
        ("fr:\n  a: b\n", "the file is in fr, and the model translates from en"),
        ("en:\n  a: b\nde:\n  a: c\n", "several languages"),
        ("- a\n" * 51 + "]", "over 50 messages"),
    ],
)
def test_a_file_that_cannot_be_translated_gets_its_place_and_cause(text, message, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNITS", 50)
    with pytest.raises(UserError, match=message):
        read("yaml", text)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("ruby"), reason="needs Ruby")
def test_ruby_reads_awkward_translations_as_written():
    document = read("yaml", SAMPLE, "no")
    rounds = [awkward(document, seed) for seed in range(200)]
    program = "puts JSON.parse(STDIN.read).map { |text| YAML.unsafe_load(text) }.to_json"
    files = json.dumps([saved(document, each).decode() for each in rounds]).encode()
    output = subprocess.check_output(["ruby", "-ryaml", "-rjson", "-e", program], input=files)
    for tree, translations in zip(json.loads(output), rounds, strict=True):
        for index, each in translations.items():
            assert at(tree["no"], document.units[index]) == written(each.segment)
