"""A bilingual file without all that its translators added, from which another language can start.

A function may give None for a file that is such a template already.
"""

import re
from collections import Counter

from t2t_keras.formats.document import Edit, Source
from t2t_keras.formats.lines import split_lines
from t2t_keras.formats.po import syntax
from t2t_keras.formats.xml import DECLARATION, Element, name_of
from t2t_keras.formats.xml_tree import Tree

_LANGUAGE_FIELD = re.compile(r"(?m)^(Language|Plural-Forms|Last-Translator|PO-Revision).*\n?")
_PROGRAMMERS_COMMENT = re.compile(r"\s*#[.:,]")
_TRANSLATORS_REMARK = re.compile(
    r"(?m)(^# |<translatorcomment>)(?!t2t-keras: )|<(\w+:)?alt-trans\b|t2t-keras: earlier"
)


def has_remarks(entry: str) -> bool:
    """Whether a message, as it is written, holds a translator's comment or earlier translation."""
    return bool(_TRANSLATORS_REMARK.search(entry))


def of_po(source: Source) -> bytes | None:
    if source.file.suffix == ".pot":
        return None
    lines = list(split_lines(source.file, [source.text(syntax.CHARSET.encode())]))
    entries = []
    for message in syntax.parse(source.file, lines, Counter()):
        above = lines[(message.first_comment or message.first_line) - 1 : message.first_line - 1]
        entry = [x.strip() for x in above if _PROGRAMMERS_COMMENT.match(x)]
        entry = [line for x in entry if (line := re.sub(r",\s*fuzzy\b", "", x)) != "#"]
        for keyword, text in message.strings.items():
            if keyword in message.targets:
                text = _LANGUAGE_FIELD.sub("", text) if message.is_header else ""
            entry += syntax.wrapped(keyword, text)
        entries.append("".join(f"{line}\n" for line in entry))
    return "\n".join(entries).encode()


def of_qt(source: Source) -> bytes | None:
    tree = Tree(source, "TS", ("message",))
    edits = [tree.setting(tree.root, {"language": None})]
    for message in tree.units:
        translation = message.find("translation")
        if translation is not None and translation.get("type") in ("obsolete", "vanished"):
            edits.append(_removing(tree, message))
            continue
        for child in message.iterchildren("translatorcomment", "oldsource", "oldcomment"):
            edits.append(_removing(tree, child))
        if translation is not None:
            edits.append(
                tree.replacing(translation, '<translation type="unfinished"></translation>')
            )
    return tree.saved(edits)


def of_xliff(source: Source) -> bytes | None:
    if not re.search(r"[<:]target\b|target-language|trgLang", source.text(DECLARATION)):
        return None
    tree = Tree(source, "xliff")
    states = dict.fromkeys(("target-language", "trgLang", "approved", "state", "subState"))
    edits = []
    for element in tree.root.iter("{*}xliff", "{*}file", "{*}trans-unit", "{*}segment"):
        edits.append(tree.setting(element, states))
    for element in tree.root.iter("{*}target", "{*}alt-trans", "{*}matches", "{*}note"):
        is_inner = any(
            name_of(each) in ("alt-trans", "matches") for each in element.iterancestors()
        )
        is_programmers = name_of(element) == "note" and "t2t-keras" not in tree.outer(element)
        if not is_inner and not is_programmers:
            edits.append(_removing(tree, element))
    # XLIFF 2 allows no empty <notes>.
    return re.sub(rb"\s*<notes>\s*</notes>", b"", tree.saved(edits))


def _removing(tree: Tree, element: Element) -> Edit:
    start, *_, end = tree.spans[element]
    return start - len(tree.indentation(element)), end, ""


TEMPLATES = {"po": of_po, "qt": of_qt, "xliff": of_xliff}
