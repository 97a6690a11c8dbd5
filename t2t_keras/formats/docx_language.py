"""The language of a Word document, and the direction of its paragraphs, tables and runs."""

import copy
from collections.abc import Iterator, Set

import regex

from t2t_keras.formats.xml import Element, beside, children, name_of
from t2t_keras.text.languages import Language

_LEFT, _RIGHT = r"\p{Bidi_Class=L}", r"\p{Bidi_Class=R}\p{Bidi_Class=AL}"
_LEFT_TO_RIGHT = regex.compile(rf"([{_LEFT}](?:[^{_RIGHT}]*[{_LEFT}\d])?)")
_RIGHT_TO_LEFT = regex.compile(rf"([{_RIGHT}](?:[^{_LEFT}]*[{_RIGHT}])?\p{{M}}*)")
_EAST_ASIAN_SCRIPTS = ("Hans", "Hant", "Jpan", "Kore")
_AFTER_LANG = "eastAsianLayout specVanish oMath rPrChange"
# What the schema puts after each element that we add. Word refuses a file in another order.
_FOLLOWERS = {
    ("pPr", "bidi"): "adjustRightInd snapToGrid spacing ind contextualSpacing mirrorIndents "
    "suppressOverlap jc textDirection textAlignment textboxTightWrap outlineLvl divId cnfStyle "
    "rPr sectPr pPrChange",
    ("tblPr", "bidiVisual"): "tblStyleRowBandSize tblStyleColBandSize tblW jc tblCellSpacing "
    "tblInd tblBorders shd tblLayout tblCellMar tblLook tblCaption tblDescription tblPrChange",
    ("sectPr", "bidi"): "rtlGutter docGrid printerSettings sectPrChange",
    ("rPr", "rtl"): f"cs em lang {_AFTER_LANG}",
    ("rPr", "lang"): _AFTER_LANG,
}


def set_language(root: Element, source: Language, target: Language, code: Set[Element]) -> None:
    """Of one part. The paragraphs in `code` keep their direction."""
    if name_of(root) == "coreProperties":
        for language in children(root, "language"):
            language.text = target.tag
        return
    if name_of(root) == "styles":
        _child(root, "docDefaults", "rPrDefault", "rPr", "lang")
    # A run has a language for each of three kinds of script.
    kind = "eastAsia" if target.written.endswith(_EAST_ASIAN_SCRIPTS) else "val"
    kind = "bidi" if target.is_right_to_left else kind
    for language in _all(root, "lang"):
        language.set(language.tag.removesuffix("lang") + kind, target.tag)
    if target.is_right_to_left:
        _turn_right_to_left(root, code)
    elif source.is_right_to_left:
        _turn_left_to_right(root)


def by_direction(text: str, language: Language) -> Iterator[tuple[str, bool]]:
    """Its stretches, and whether each runs from the right. One run of Word has one direction."""
    opposite = _LEFT_TO_RIGHT if language.is_right_to_left else _RIGHT_TO_LEFT
    for number, stretch in enumerate(opposite.split(text)):
        if stretch:
            yield stretch, language.is_right_to_left != bool(number % 2)


def set_direction(run: Element, is_right_to_left: bool) -> None:
    for mark in run.findall("{*}rPr/{*}rtl"):
        mark.getparent().remove(mark)
    if is_right_to_left:
        _child(run, "rPr", "rtl")


def _turn_right_to_left(root: Element, code: Set[Element]) -> None:
    marks = [_child(each, "pPr", "bidi") for each in _all(root, "p") if each not in code]
    marks += [_child(each, "tblPr", "bidiVisual") for each in _all(root, "tbl")]
    marks += [_child(each, "bidi") for each in _all(root, "sectPr")]
    for mark in marks:
        mark.attrib.clear()  # It may have been turned off.
    # A run from the right takes bold, italics and size from these twins alone.
    for name in ("b", "i", "sz"):
        for each in _all(root, name):
            if not children(each.getparent(), f"{name}Cs"):
                each.addnext(twin := copy.copy(each))
                twin.tag += "Cs"


def _turn_left_to_right(root: Element) -> None:
    for mark in _all(root, "bidi", "bidiVisual", "rtlGutter", "rtl"):
        holder = mark.getparent().getparent()
        if name_of(holder) != "r" or not _RIGHT_TO_LEFT.search("".join(holder.itertext())):
            mark.getparent().remove(mark)


def _all(root: Element, *names: str) -> list[Element]:
    """In Word's own namespace, and not in that of drawings."""
    return list(root.iter(*(root.tag.removesuffix(name_of(root)) + name for name in names)))


def _child(parent: Element, *path: str) -> Element:
    """What is missing of the path is added in the schema's order."""
    for name in path:
        if not children(parent, name):
            parent.insert(_place(parent, name), beside(parent, name))
        parent = children(parent, name)[0]
    return parent


def _place(parent: Element, name: str) -> int:
    if (name_of(parent), name) not in _FOLLOWERS:
        return 0  # Properties and defaults come first.
    followers = _FOLLOWERS[name_of(parent), name].split()
    for number, child in enumerate(parent):
        if name_of(child) in followers or name_of(child) and child.prefix != parent.prefix:
            return number
    return len(parent)
