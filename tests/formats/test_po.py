"""gettext catalogues, checked by Babel's reader, Python's own formatting and GNU's tools."""

import gettext
import io
import random
import re
import shutil
import subprocess
from collections import Counter

import pytest
from babel.messages.pofile import read_po

from t2t_keras import UserError
from t2t_keras.formats.document import State
from t2t_keras.formats.read_back import written_safely
from t2t_keras.text.segments import Code, Role, Translated, written
from tests.corpus import saving
from tests.formats.round_trip import awkward, copied, read, rewritten, saved

needs_gettext = pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs GNU gettext")

HEADER = r"""msgid ""
msgstr ""
"Language: de\n"
"Content-Type: text/plain; charset=UTF-8\n"
"Plural-Forms: nplurals=2; plural=(n != 1);\n"
"""
FORMAT_STRINGS = {
    "c": "Put %d of %<PRIu64> into %-8s (100%%)",
    "python": "%(who)s has %(count)d",
    "python-brace": "{who} has {count:>3} in {{all}}",
    "csharp": "{0} has {1,4:N}",
    "java": "{0} hasn''t got '{1}' but {1,number,integer}",
    "php": "%1$s has %2$d",
    "javascript": "%s has %d",
    "ruby": "%<who>s has %{count} left",
    "perl-brace": "{who} has some",
    "qt": "%1 has %L2",
    "kde": "%1 has %2",
    "sh": "$who has ${count} left",
}
PLURAL = """
#, c-format
msgid "One file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""
"""
SAMPLE = rf"""# A title.
{HEADER}
# A person's.
#. A programmer's.
#: a.c:1
msgctxt "menu"
msgid ""
"Say \"hi\"\n"
"\tand go\n"
msgstr ""

msgid "Open"
msgstr "Öff"
"nen"
{PLURAL}
#, fuzzy
#~| msgid "Older"
#~ msgid "Old"
#~ msgstr "Alt"
"""
GUESS = f"""{HEADER}
# A person's.
#: a.c:1
#, fuzzy, c-format
#| msgid "Add a "
#| "picture"
msgid "Edit %s"
msgstr ""
"Ein Bild "
"hinzufügen"
"""


def message(kind, source, target=""):
    return f'\n#, {kind}-format\nmsgid "{source}"\nmsgstr "{target}"\n'


def messages(data):
    data = re.sub(rb"#~?\|.*\n", b"", data)  # Babel does not know these.
    return list(read_po(io.BytesIO(data), abort_invalid=True))[1:]


def rewrite(text, *translations):
    return saved(read("po", text), dict(enumerate(translations))).decode()


def msgfmt(data):
    command = ["msgfmt", "--check", "--use-fuzzy", "--output-file=-", "-"]
    return subprocess.run(command, input=data, capture_output=True)


def rule_of(header):
    forms, rule = re.search(r"nplurals=(\d+); plural=([^;]+);", header.replace('"\n"', "")).groups()
    return int(forms), list(map(gettext.c2py(rule), [*range(250), 1_000_000]))


def test_a_copy_changes_only_empty_targets_and_their_marks():
    expected = SAMPLE.replace("#: a.c:1\n", "#: a.c:1\n#, fuzzy\n").replace("#, c-", "#, fuzzy, c-")
    expected = expected.replace(
        'go\\n"\nmsgstr ""', 'go\\n"\nmsgstr ""\n"Say \\"hi\\"\\n"\n"\\tand go\\n"'
    )
    expected = expected.replace('[0] ""', '[0] "One file"').replace('[1] ""', '[1] "%d files"')
    assert read("po", SAMPLE).write({}).decode() == SAMPLE
    assert copied(read("po", SAMPLE)).decode() == expected


@pytest.mark.parametrize("seed", range(10))
def test_awkward_translations_read_back_as_written(seed):
    document = read("po", SAMPLE.replace("#, c-format\n", ""))
    translations = awkward(document, seed)
    first, kept, plural = messages(saved(document, translations))
    # msgfmt wants a line end at the start of both texts or of neither.
    texts = [written(each.segment).lstrip("\n") for each in translations.values()]
    assert [first.string, *plural.string] == texts
    assert (first.context, first.user_comments, kept.string) == ("menu", ["A person's."], "Öffnen")


@pytest.mark.parametrize("seed", range(10))
def test_signs_that_are_text_are_printed_as_such_by_python(seed):
    text = HEADER + message("python", "Hi %(name)s") + message("python-brace", "Hi {name}")
    translations = awkward(document := read("po", text), seed)
    percent, braces = (each.string for each in messages(saved(document, translations)))
    meant = [written(each.segment).lstrip("\n") for each in translations.values()]
    assert percent % {"name": "A"} == meant[0].replace("%(name)s", "A").replace("%%", "%")
    meant[1] = meant[1].replace("{name}", "A").replace("{{", "{").replace("}}", "}")
    assert braces.format(name="A") == meant[1]


def test_java_has_its_apostrophes_doubled_and_its_braces_quoted(tmp_path):
    document = read("po", HEADER + message("java", "It isn''t {0} or '{0}'"))
    assert document.units[0].source[0] == "It isn't {0} or "
    data = saved(document, rewritten(document, lambda _: "L'{0} n'est pas {x} ni "))
    assert messages(data)[0].string == "L''{0} n''est pas '{'x'}' ni '{0}'"
    saving.save(tmp_path / "a.po", HEADER + message("java", "It isn''t", "Ce n''est pas"))
    assert saving.read(tmp_path / "a.po") == [("It isn't", "Ce n'est pas")]


def test_a_directive_that_plain_text_would_not_show_is_a_code():
    (unit,) = read("po", message("c", "Wrote %<PRIu64> bytes: %lS")).units
    assert [x.text for x in unit.source if isinstance(x, Code)] == ["%<PRIu64>", "%lS"]


@pytest.mark.parametrize(
    ("kind", "source", "target", "is_taken"),
    [
        ("c", "%s has %d", "%2$d hat %1$s", True),
        ("c", "%s has %d", "%d hat %s", False),
        ("c", "%s has %d", "%s hat", False),
        ("c", "50% done", "50% fertig", False),
        ("no-c", "50% done", "50% fertig", True),
        ("qt", "%1 has", "%1 hat %2", False),
        ("sh", "$a has", "$a hat 5 $", False),
    ],
)
def test_a_translation_that_would_break_its_program_is_left_out(kind, source, target, is_taken):
    document = read("po", HEADER + message(kind, source))
    data, left_out = written_safely(document, {0: Translated([target])})
    assert (messages(data)[0].string, left_out) == ((target, []) if is_taken else ("", [0]))


def test_a_sign_right_before_a_directive_does_not_swallow_it():
    segment = ["%", Code(Role.WORD, "%d"), " tamam"]
    assert '"%%%d tamam"' in rewrite(HEADER + message("c", "%d done"), Translated(segment))


def test_the_texts_of_a_java_choice_are_reported():
    document = read("po", HEADER + message("java", "Got {0,choice,0#none|1#{0} of them}"))
    assert [place for place, _ in document.left_out] == ["line 8"]


def test_a_plural_is_written_whole_or_not_at_all():
    translations = {0: Translated(["Eine Datei"]), 1: Translated(["Dateien"])}
    data, left_out = written_safely(read("po", HEADER + PLURAL), translations)
    assert (data.decode(), left_out) == (HEADER + PLURAL, [0, 1])


@pytest.mark.parametrize(
    ("language", "asked"),
    [
        ("de", ["One file", "5 files"]),
        ("fr", ["1 file", "5 files"]),
        ("ro", ["One file", "5 files", "20 files"]),
        ("ru", ["1 file", "4 files", "5 files"]),
        ("ja", ["5 files"]),
    ],
)
def test_each_plural_form_gets_a_number_of_its_own(language, asked):
    template = HEADER.replace("de\\n", "\\n") + PLURAL
    document = read("po", template, language)
    seen = [[x if isinstance(x, str) else str(x.count) for x in u.source] for u in document.units]
    assert list(map("".join, seen)) == asked
    assert document.write({}).count(b"msgstr[") == rule_of(document.write({}).decode())[0]


def test_a_singular_with_no_place_for_the_count_gives_way_to_the_plural():
    first, *_ = read("po", PLURAL.replace("One file", "The file"), "ru").units
    assert (first.source[0].count, first.source[1]) == (21, " files")


def test_a_catalogue_keeps_its_own_plural_rule():
    text = HEADER.replace("(n != 1)", "(n == 1)") + PLURAL.replace("One file", "%d file")
    assert [(x.source[0].count, x.source[1]) for x in read("po", text).units] == [
        (5, " files"),
        (1, " file"),
    ]


def test_a_guess_names_its_source_and_obsolete_pairs_are_given():
    assert read("po", GUESS).units[0].guessed_from == "Add a picture"
    (old,) = read("po", SAMPLE).obsolete
    assert (old.key, old.target, old.state) == ("Old", ["Alt"], State.DRAFT)


def test_a_new_draft_replaces_a_guess_and_stale_warnings():
    first = rewrite(GUESS, Translated(["%s ändern"], flags=("loops",)))
    second = rewrite(first, Translated(["%s bearbeiten"], flags=("unchanged",)))
    assert second == HEADER + (
        "\n# A person's.\n# t2t-keras: unchanged\n#: a.c:1\n#, fuzzy, c-format\n"
        'msgid "Edit %s"\nmsgstr "%s bearbeiten"\n'
    )


def test_an_earlier_translation_stays_through_later_drafts_until_a_review():
    old = [(["A map"], ["Eine Karte"]), (["%d maps"], ['%d "Karten"\n'])]
    texts = ["Eine Datei", "%d Dateien"]
    drafts = [Translated([text], outdated=pair) for text, pair in zip(texts, old, strict=True)]
    first = rewrite(HEADER + PLURAL, *drafts)
    assert '#| msgid "A map"\n#| msgid_plural "%d maps"\nmsgid "One' in first
    assert messages(first.encode())[0].user_comments == [
        't2t-keras: earlier translation [0] of "A map": "Eine Karte"',
        r't2t-keras: earlier translation [1] of "%d maps": "%d \"Karten\"\n"',
    ]
    assert rewrite(first, *drafts) == rewrite(first, *(Translated([x]) for x in texts)) == first
    done = rewrite(first, *(Translated([text], is_reviewed=True) for text in texts))
    assert done == HEADER + PLURAL.replace('""', '"Eine Datei"', 1).replace('""', '"%d Dateien"')


def test_approving_clears_the_marks_and_keeps_the_wrapping():
    text = GUESS.replace("Edit %s", "Add an image")
    done = rewrite(text, Translated(read("po", text).units[0].target, is_reviewed=True))
    assert done == re.sub(r"fuzzy, |#\|.*\n", "", text)


def test_an_obsolete_message_that_is_back_is_there_once_and_its_text_stays():
    text = HEADER + '\nmsgid "Old"\nmsgstr ""\n\n#~ msgid "Old"\n#~ msgstr "Alt"\n'
    done = rewrite(text, Translated(["Früher"]))
    assert "#~" not in done and '# t2t-keras: earlier translation of "Old": "Alt"' in done


def test_a_comment_on_a_line_that_is_replaced_stays():
    done = rewrite(HEADER + '\nmsgid "a" msgstr "" # Mine.', Translated(["b"]))
    assert done == HEADER + '\n#, fuzzy\nmsgid "a"\nmsgstr "b"\n# Mine.'


def test_the_outline_has_each_message_with_its_comments():
    text, root, _ = read("po", SAMPLE).outline()
    assert [(x.name, x.units) for x in root.children] == [
        ("", []),
        ('menu\x04Say "hi"\n\tand go\n', [0]),
        ("Open", [1]),
        ("One file", [2, 3]),
    ]
    starts = [x.start if x.comment_start is None else x.comment_start for x in root.children]
    blocks = [text[start : x.end] for start, x in zip(starts, root.children, strict=True)]
    assert blocks == SAMPLE.split("\n\n")[:-1]


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ('msgid "a"\nmsgstr ""\nmsgid "a"\nmsgstr ""', "line 8: this message is also in line 6"),
        ('msgid "a"\n', "line 6: this entry has no msgstr"),
        ('msgid "a"\nmsgstr "b', "line 7 is not valid"),
    ],
)
def test_a_damaged_catalogue_is_refused_with_its_line(rest, cause):
    with pytest.raises(UserError, match=cause):
        read("po", HEADER + rest)


@pytest.mark.slow
@needs_gettext
def test_msgfmt_takes_awkward_translations_under_every_flag():
    text = SAMPLE + "".join(message(kind, f"So {each}") for kind, each in FORMAT_STRINGS.items())
    document, left = read("po", text), Counter()
    for seed in range(40):
        data, left_out = written_safely(document, awkward(document, seed))
        assert not (done := msgfmt(data)).returncode, (done.stderr, seed)
        left.update(document.units[index].key for index in left_out)
    # These have no way to write a $, a % before a digit, or a name in braces.
    assert set(left) <= {f"So {FORMAT_STRINGS[x]}" for x in ("sh", "qt", "kde", "perl-brace")}


@pytest.mark.slow
@needs_gettext
@pytest.mark.parametrize("kind", FORMAT_STRINGS)
def test_msgfmt_takes_whatever_is_written_of_shuffled_directives(kind):
    chance, words = random.Random(0), FORMAT_STRINGS[kind].split()
    text = "".join(message(kind, f"{FORMAT_STRINGS[kind]} {number}") for number in range(200))
    choices = (chance.choices(words, k=chance.randrange(1, 9)) for _ in range(200))
    translations = {n: Translated([" ".join(each)]) for n, each in enumerate(choices)}
    data, left_out = written_safely(read("po", HEADER + text), translations)
    assert 0 < len(left_out) < 200
    assert not (done := msgfmt(data)).returncode, done.stderr


@pytest.mark.slow
@needs_gettext
def test_the_plural_rules_are_those_of_msginit(tmp_path):
    saving.save(
        tmp_path / "a.pot", template := HEADER.split('"Language')[0] + '"A: b\\n"\n' + PLURAL
    )
    known = "be bg cs da de el es et fi fr ga he hr hu it ja ko lt lv nb nl pl pt pt_BR ro ru sk sl"
    for language in [*known.split(), "sr", "sv", "tr", "uk", "vi"]:
        command = ["msginit", "--no-translator", f"--locale={language}", "-i", "a.pot", "-o", "-"]
        theirs = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
        assert rule_of(read("po", template, language).write({}).decode()) == rule_of(theirs), (
            language
        )


@pytest.mark.slow
@needs_gettext
def test_a_real_template_passes_msgfmt_and_ships_once_it_is_approved(real_data):
    document = read("po", (real_data / "projects/po/po/messages.pot").read_bytes())
    drafts = read("po", saved(document, awkward(document, 0)))
    approved = {n: Translated(unit.target, is_reviewed=True) for n, unit in enumerate(drafts.units)}
    done = subprocess.run(
        ["msgfmt", "-c", "-o-", "-"], input=saved(drafts, approved), capture_output=True
    )
    shipped = gettext.GNUTranslations(io.BytesIO(done.stdout))
    for unit in (x for x in drafts.units if not x.context and not x.plural_form):
        assert shipped.gettext(unit.key) == written(unit.target)
