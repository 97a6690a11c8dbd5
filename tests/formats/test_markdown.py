"""Markdown and the dialects of documentation sites."""

import re
import tomllib
import tracemalloc
from collections import Counter
from html.parser import HTMLParser

import markdown as python_markdown
import pytest
import yaml
from markdown_it import MarkdownIt
from mdit_py_plugins import (
    amsmath,
    attrs,
    colon_fence,
    dollarmath,
    footnote,
    myst_blocks,
    myst_role,
)

from t2t_keras import UserError
from t2t_keras.formats import limits
from t2t_keras.formats.document import Source
from t2t_keras.formats.read_back import written_safely
from t2t_keras.formats.registry import format_of, read_document
from t2t_keras.formats.unpacking import DataFile
from t2t_keras.text.segments import Code, Translated, written
from tests import engines
from tests.formats import round_trip
from tests.formats.markdown_samples import PAGES, SYNTAX_WORDS
from tests.formats.round_trip import awkward, copied, rewritten, saved


def read(text, name="a.md"):
    return round_trip.read("markdown", text, name=name)


def changed(document, change):
    return saved(document, rewritten(document, change)).decode()


def shouted(text, name="a.md"):
    return changed(read(text, name), str.upper)


def upper(found):
    return found[0].upper()


class Rendering(HTMLParser):
    """Its elements with their targets, its ids, and the words that a reader sees."""

    def __init__(self, page):
        super().__init__()
        self.elements, self.ids, self.words = Counter(), set(), ""
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self.ids.add(attrs.get("id"))
        if (tag, list(attrs)) != ("a", ["id"]):
            self.elements[tag, attrs.get("href"), attrs.get("src")] += 1
        for name in ("alt", "title"):
            self.handle_data(attrs.get(name, ""))

    def handle_data(self, data):
        self.words += "".join(data.split())


def commonmark(text):
    parser = MarkdownIt().enable(["table", "strikethrough"]).use(footnote.footnote_plugin)
    return Rendering(parser.use(dollarmath.dollarmath_plugin, allow_digits=False).render(text))


def mkdocs(text):
    extensions = ["extra", "admonition", "toc"]
    extensions += [f"pymdownx.{x}" for x in ("details", "keys", "mark", "superfences", "tabbed")]
    return Rendering(python_markdown.markdown(text, extensions=extensions))


def myst_tokens(text):
    parser = MarkdownIt().use(myst_blocks.myst_block_plugin).use(myst_role.myst_role_plugin)
    parser.use(colon_fence.colon_fence_plugin).use(attrs.attrs_plugin, spans=True)
    parser.use(dollarmath.dollarmath_plugin).use(amsmath.amsmath_plugin)
    tokens = parser.parse(re.sub(r'<a id="\w+"></a>|\(linked\)=', "", text))
    tokens += [child for token in tokens for child in token.children or []]
    kept = (x for x in tokens if x.type not in ("text", "softbreak"))
    return Counter((x.type, x.info.split(" ")[0], x.attrs.get("href")) for x in kept)


@pytest.mark.parametrize("name", PAGES)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_translator_that_changes_nothing_gives_the_same_bytes(name, newline):
    page = PAGES[name].replace("\n", newline)
    assert copied(read(page, name)) == page.encode()


@pytest.mark.parametrize("name", PAGES)
def test_all_prose_is_translated_and_no_syntax(name):
    document = read(PAGES[name], name)
    output = changed(document, lambda text: re.sub(r"(?<!\S)(?!https:)\S+", upper, text))
    assert output.count("keep") == PAGES[name].count("keep") and not document.left_out
    without_names = re.sub(r'<a id="[^"]*"|[\w-]+[=:]|</?\w+|#[\w-]+', "", output)
    assert set(re.findall(r"\b[a-z]{2,}\b", without_names)) <= set(SYNTAX_WORDS.split())


@pytest.mark.parametrize("name", PAGES)
def test_awkward_translations_all_fit_and_read_back_as_written(name):
    document = read(PAGES[name], name)
    for seed in range(3):
        translations = awkward(document, seed)
        again = read(saved(document, translations), name)
        # The units of HTML hold its entities as they are written.
        for block in (x for x in again.outline().root.children if x.name != "html"):
            for index in block.units:
                assert letters(again.units[index].source) == letters(translations[index].segment)


@pytest.mark.parametrize("name", PAGES)
def test_each_translation_fits_with_the_codes_that_the_translator_finds_in_its_text(tmp_path, name):
    (tmp_path / name).write_text(PAGES[name])
    engines.shouting().translate_file(tmp_path / name, tmp_path / "out" / name)
    output = (tmp_path / "out" / name).read_text()
    texts = re.sub(r"https:\S+", "", " ".join(read(output, name).texts()))
    assert texts.isupper()


def letters(segment):
    return re.findall(r"\w", "".join(x for x in segment if isinstance(x, str)))


@pytest.mark.parametrize(("name", "render"), [("github.md", commonmark), ("mkdocs.md", mkdocs)])
def test_another_parser_finds_the_same_elements_and_each_awkward_text(name, render):
    # Values in braces have no escapes, and an abbreviation is shown only where it is used.
    page = re.sub(
        r'\A---.*?---\n| \S+="a (label|hint)" (?=\})|\[TOC\]|\*\[KEEP.*',
        "",
        PAGES[name],
        flags=re.S,
    )
    document = read(page)
    for seed in range(4):
        translations = awkward(document, seed)
        rendering = render(saved(document, translations).decode())
        assert rendering.elements == render(page).elements
        for item in (x for each in translations.values() for x in each.segment):
            assert isinstance(item, Code) or "".join(item.split()) in rendering.words


def test_myst_finds_the_same_directives_and_roles_after_awkward_translations():
    document = read(PAGES["myst.md"])
    for seed in range(4):
        output = saved(document, awkward(document, seed)).decode()
        assert myst_tokens(output) == myst_tokens(PAGES["myst.md"])


@pytest.mark.parametrize(
    ("name", "mark", "load"),
    [("github.md", "---", yaml.safe_load), ("hugo.md", "+++", tomllib.loads)],
)
def test_front_matter_holds_awkward_translations_and_keeps_its_other_values(name, mark, load):
    document = read(PAGES[name])
    old = load(PAGES[name].split(f"{mark}\n")[1])
    for seed in range(4):
        translations = awkward(document, seed)
        new = load(re.split(f"(?m)^{re.escape(mark)}\n", saved(document, translations).decode())[1])
        title, description = (written(translations[index].segment) for index in (0, 1))
        assert new == old | {"title": title, "description": description}


@pytest.mark.parametrize("name", PAGES)
def test_a_page_as_windows_saves_it_gives_the_same_translation(name):
    windows = "\ufeff" + PAGES[name].replace("\n", "\r\n").rstrip()
    assert (
        shouted(windows, name)
        == "\ufeff" + shouted(PAGES[name], name).replace("\n", "\r\n").rstrip()
    )


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (":::warning\ngo\n:::\n", ":::warning\nGO\n:::\n"),
        ('!!! note "a"\n\tb\n\tc\nd', '!!! note "A"\n\tB C\nD'),
        ("::: a.module\n    options: x", "::: a.module\n    options: x"),
        ("from $5 to $6, or 7$ and $x_i$", "FROM $5 TO $6, OR 7$ AND $x_i$"),
        (r"\(f(x) = y\) and \(an aside\)", r"\(f(x) = y\) AND (AN ASIDE)"),
        ("/// html | div.a\nb\n///", "/// html | div.a\nB\n///"),
        (r"only \$5 or \$6", r"ONLY \$5 OR \$6"),
        ("a < b, c++ and c++, a == b == c", "A < B, C++ AND C++, A == B == C"),
        ("[a b] [c][] ![d]\n\n[a  b]: x\n[c]: y\n[d]: z", "[A B][a b] [C][c] ![D][d]\n\n[a  b]: x"),
        ("[![a]]\n\n[a]: x", "[![A][a]]"),
        ("[a][^n]\n\n[a]: x\n[^n]: b", "[A][a][^n]\n\n[a]: x\n[^n]: B"),
        ("> <div>\n>   a\n> </div>", "> <div>\n>   A\n> </div>"),
        ('<a href="x">\n  a\n</a>', '<a href="x">\n  A'),
        ("<details>\n<summary>a</summary>\n```\nb\n```", "<details>\n<summary>A</summary>\n```\nb"),
        ("import taxes are high", "IMPORT TAXES ARE HIGH"),
        ("import A from 'a'\n\n    b", "import A from 'a'\n\n    B"),
        ("<Tabs>\n\n    a\n\n</Tabs>\n\n    b", "<Tabs>\n\n    A\n\n</Tabs>\n\n    b"),
        ("{{< a >}}b\nc\n{{< /a >}}", "{{< a >}}B C\n{{< /a >}}"),
        ('{{< tab lang="c" >}}\nx\n{{< /tab >}}', '{{< tab lang="c" >}}\nx\n{{< /tab >}}'),
        ("a | b\n-|-\n{{ c | d }} | --e", "A | B\n-|-\n{{ c | d }} | --E"),
        ('{\n  "title": "a",\n  "slug": "b"\n}\nc', '{\n  "title": "A",\n  "slug": "b"\n}\nC'),
        ("---\n\na\n\n---\nb", "---\n\nA\n\n---\nB"),
    ],
)
def test_syntax_is_told_from_prose(source, expected):
    assert shouted(source).startswith(expected)


def test_only_mdx_has_no_indented_code():
    assert format_of("a.mdx") == "markdown"
    assert (shouted("    a", "a.mdx"), shouted("    a", "a.md")) == ("    A", "    a")


def test_braces_and_angles_in_a_translation_are_no_expression_or_tag():
    output = changed(read("a", "a.mdx"), lambda _: "import {x} <y> {% z")
    assert not re.search("^import|[{<]", output)
    assert commonmark(output).words == "import{x}<y>{%z"


def test_emphasis_that_ends_in_a_sign_before_a_letter_needs_no_html():
    document = read("**note:** this")
    output = changed(document, {"note:": "注意：", " this": "这是"}.get)
    assert "<" not in output and commonmark(output).elements["strong", None, None] == 1


def test_a_wrapped_sentence_is_one_text_around_its_codes():
    (unit,) = read("a \n{{< term >}}\nb `c`\nd").units
    assert [x if isinstance(x, str) else x.role.name for x in unit.source] == (
        ["a ", "LONE", " b ", "WORD", " d"]
    )


HEADINGS = "# top\n\n[a](#fruit--nuts)\n\n## fruit & nuts\n\n## `x` y\n\n## `x` y\n"


def renamed(document):
    return changed(document, lambda text: text.replace("fruit", "Obst").replace("y", "z"))


def test_headings_keep_their_ids_in_plain_html_where_the_site_is_not_known():
    rendering = commonmark(renamed(read(HEADINGS)))
    assert rendering.ids >= {"fruit--nuts", "x-y", "x-y-1"}
    assert rendering.words == "topaObst&nutsxzxz"


def test_headings_keep_the_ids_that_mkdocs_gave_them():
    page = HEADINGS + "\n!!! note\n"
    assert mkdocs(renamed(read(page))).ids >= mkdocs(page).ids >= {"fruit-nuts", "x-y_1"}


def test_a_title_gets_an_anchor_only_if_its_page_links_to_it():
    assert renamed(read("# fruit\n")) == "# Obst\n"
    assert "fruit" in commonmark(renamed(read("# fruit\n[up](#fruit)"))).ids


@pytest.mark.parametrize("own", ["{#a}", "## {#a}", "{ #a .b }", "{/* #a */}", "<!-- #a -->"])
def test_a_heading_with_an_id_gets_no_other(own):
    assert renamed(read(f"## fruit {own}")) == f"## Obst {own}"


@pytest.mark.parametrize(
    ("config", "settings", "page", "expected"),
    [
        ("hugo.toml", "", "content/a.md", "## Obst {#fruit}"),
        ("hugo.toml", "", "README.md", '## <a id="fruit"></a>Obst'),
        ("conf.py", "", "a.md", '<a id="fruit"></a>\n\n## Obst'),
        ("docusaurus.config.js", "", "docs/a.md", "## Obst {#fruit}"),
        ("docusaurus.config.js", "v4: true", "docs/a.mdx", "## Obst {/* #fruit */}"),
        ("docusaurus.config.js", "v4: true", "docs/a.md", '## <a id="fruit"></a>Obst'),
    ],
)
def test_a_site_gets_the_ids_that_its_generator_reads(tmp_path, config, settings, page, expected):
    (tmp_path / config).write_text(settings)
    (tmp_path / "package.json").write_text('{"@docusaurus/core": "^3.10.0"}')
    (tmp_path / page).parent.mkdir(exist_ok=True)
    (tmp_path / page).write_text("## fruit")
    assert renamed(read_document("markdown", Source(DataFile(tmp_path / page)))) == expected


def test_a_shortcode_shows_a_page_of_hugo_unless_it_is_in_code():
    assert renamed(read("## fruit ##\na {{< b >}}")).startswith("## Obst {#fruit}\n")
    assert renamed(read("## fruit\na `{{< b >}}`")).startswith("## <a id")


def test_a_label_of_myst_stays_next_to_its_heading():
    output = renamed(read("[a](#fruit)\n(label)=\n## fruit"))
    assert output == "[a](#fruit)\n\n(fruit)=\n\n(label)=\n## Obst"


def test_lists_are_translated_to_the_limit_of_nesting_and_refused_past_it():
    def nested(depth):
        return "".join("  " * level + "- a\n" for level in range(depth)) + "\nend"

    assert shouted(nested(limits.MAX_NESTING)) == nested(limits.MAX_NESTING).upper()
    with pytest.raises(UserError, match="line 101: .* nested over 100 deep"):
        read(nested(limits.MAX_NESTING + 1))


def test_a_table_past_the_limit_is_refused_with_little_memory(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNITS", 500)
    table = "|a|b|\n|-|-|\n" + ("|1" * 100 + "|\n") * 1000
    tracemalloc.start()
    try:
        with pytest.raises(UserError, match="over 500 messages, paragraphs or cells"):
            read(table)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 20 * len(table)


@pytest.mark.parametrize(
    ("page", "place", "reason"),
    [
        ("a\n\n```{eval-rst}\nb\n```", "line 3", "the directive eval-rst"),
        ("```{image} a.png\n:alt: b\n```", "line 2", "the options of a directive"),
        ("export const A = () => <p>some text</p>", "line 1", "text in JavaScript"),
        ("{{< a >}}\n    b\n{{< /a >}}", "line 2", "it is indented as code"),
        ('<div translate="no">\n\n<div>\n</div>\n\nb\n\n</div>', "line 1", "it is marked"),
        ("% of all", "line 1", "it reads as a comment"),
        ("+---+\n| a |\n+---+", "line 1", "a table that is drawn"),
    ],
)
def test_text_that_is_copied_although_it_may_be_prose_is_reported(page, place, reason):
    document = read(page)
    ((found_place, found_reason),) = document.left_out
    assert found_place == place and found_reason.startswith(reason)
    assert changed(document, lambda text: text.replace("b", "B")) == page


@pytest.mark.parametrize(
    ("page", "message"),
    [
        ("---\na: b\nc: d: e\n---\n", "line 3: .*not valid YAML"),
        ("+++\na = b\n+++\n", "TOML.*line 2"),
    ],
)
def test_damaged_front_matter_is_refused_with_its_line(page, message):
    with pytest.raises(UserError, match=message):
        read(page)


def test_a_translation_that_loses_a_link_or_its_block_is_left_out():
    document = read("a [b](c)\n\nd\n\ne")
    translations = {0: Translated(["A B"]), 1: Translated([" "]), 2: Translated(["E"])}
    assert written_safely(document, translations) == (b"a [b](c)\n\nd\n\nE", [0, 1])


def test_writing_leaves_the_document_as_it_was():
    document = read(PAGES["github.md"])
    first = changed(document, str.upper)
    assert copied(document).decode() == PAGES["github.md"] and changed(document, str.upper) == first


@pytest.mark.parametrize("name", PAGES)
def test_the_outline_has_each_unit_once_and_the_same_blocks_as_a_translation(name):
    document = read(PAGES[name].replace("\n", "\r\n"), name)
    source = document.outline()
    target = read(changed(document, lambda text: text.replace("e", "ee")), name).outline()
    blocks = source.root.children
    assert [n for block in blocks for n in block.units] == list(range(len(document.units)))
    spliced = target.text
    for old, new in reversed(list(zip(blocks, target.root.children, strict=True))):
        assert old.name == new.name
        spliced = spliced[: new.start] + source.text[old.start : old.end] + spliced[new.end :]
    assert re.sub(r'(<a id="\w+"></a>|\(linked\)=)\s+', "", spliced) == source.text


@pytest.mark.parametrize("site", ["docusaurus", "mkdocs", "hugo", "myst"])
def test_real_pages_keep_their_code_and_take_any_translation(real_data, site):
    for path in (real_data / "projects" / site).rglob("*.md*"):
        page = path.read_text()
        document = read(page, path.name)
        output = saved(document, awkward(document, seed=0)).decode()
        code = [
            x.content for x in MarkdownIt().parse(page) if x.type == "fence" and x.info.isalpha()
        ]
        assert document.units and all(line in output for line in "".join(code).split("\n"))
