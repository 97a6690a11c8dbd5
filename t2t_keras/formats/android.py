"""Android's strings.xml: strings, plurals and arrays. Their text is in `android_text.py`."""

import re
from collections.abc import Iterator

from t2t_keras.formats import android_text
from t2t_keras.formats.document import Document, Edit, Source, Unit
from t2t_keras.formats.format_strings import JAVA
from t2t_keras.formats.outline import Entry
from t2t_keras.formats.xml import Element, attributes_of, children
from t2t_keras.formats.xml_messages import Messages, Value, note_above
from t2t_keras.formats.xml_tree import Tree, with_attributes
from t2t_keras.text.plurals import CATEGORIES
from t2t_keras.text.segments import Code, Segment, with_own_codes, written

_KINDS = {"string": "string", "plurals": "plurals", "string-array": "array", "array": "array"}
_REFERENCE = re.compile(r"@(null|empty|[+*]*([\w.]+:)?[\w.:-]+/\S+)|\?[*\w.:/]+")
_TYPED = re.compile(r"true|false|#[\da-fA-F]+|[-+]?\d[\w.%]*")  # What else an <array> may hold.
# The values that a list of settings stores, beside the array of labels that it shows.
_STORED = re.compile(r"(?i)(values|keys)$")


def read(source: Source) -> Document:
    tree = Tree(source, "resources", _KINDS, keeps_entities=True)
    messages = Messages(tree)
    resources = messages.by_name((_name(each), each) for each in tree.root if _kind(each))
    entries = [_entry(messages, name, element) for name, element in resources.items()]
    root = messages.group("", tree.root, tree.root, entries)
    document = messages.document(root, read, _as_form, list(_language_edits(tree)))
    return document._replace(structure=lambda: (document.structure(), _order(document.units)))


def _kind(element: Element) -> str:
    return _KINDS.get(element.get("type") if element.tag == "item" else element.tag, "")


def _product(element: Element) -> str:
    return "" if element.get("product") == "default" else element.get("product", "")


def _name(element: Element) -> str | None:
    name = element.get("name")
    return name and f"{_kind(element)}/{name} {_product(element)}".rstrip()


def _entry(messages: Messages, name: str, element: Element) -> Entry:
    key, context, note = element.get("name"), _product(element), note_above(element)
    if _kind(element) == "string":
        units = messages.add(_value(messages.tree, element), key, context, note)
        return messages.entry(name, element, element, units)
    if _kind(element) == "plurals":
        entries = _forms(messages, element, Unit("", [], key=key, context=context, note=note))
        return messages.group(name, element, element, entries)
    entries = []
    for number, item in enumerate(children(element, "item")):
        value = _value(messages.tree, item)
        units = messages.add(value, f"{key}[{number}]", context, note_above(item) or note)
        entries.append(messages.entry(str(number), item, item, units))
    return messages.group(name, element, element, entries)


def _forms(messages: Messages, plurals: Element, message: Unit) -> list[Entry]:
    for item in children(plurals, "item"):
        if item.get("quantity") not in CATEGORIES:
            raise messages.fault(item, f"the quantity is none of {', '.join(CATEGORIES)}: fix it")
    items = messages.by_name((item.get("quantity"), item) for item in children(plurals, "item"))
    # The program fills in every form alike, also one that shows no number.
    original = " ".join(_without_tags(android_text.read(messages.tree, x)) for x in items.values())
    values = {name: _value(messages.tree, item, original) for name, item in items.items()}
    arguments = set(JAVA.placeholder.findall(original)) - {"%%"}
    count_name = arguments.pop() if len(arguments) == 1 else ""
    units = messages.add_forms(values, message, count_name=count_name)
    return [messages.entry(name, item, item, units[name]) for name, item in items.items()]


def _value(tree: Tree, element: Element, all_forms: str = "") -> Value:
    segment = android_text.read(tree, element)
    original = all_forms or _without_tags(segment)

    def spell(translation: Segment) -> str:
        attributes = {}
        if JAVA.placeholder.search(original) and JAVA.accepts(original):
            translation = JAVA.with_strays_doubled(translation, original)
        elif _kind(element) == "string" and written(translation).count("%") > 1:
            attributes["formatted"] = "false"  # Else aapt2 takes them for arguments, and stops.
        inner = android_text.spelled(with_own_codes(translation), like=tree.inner(element))
        return tree.with_inner(element, inner, **attributes)

    return Value(element, JAVA.marked(segment), spell, _is_locked(tree, element))


def _without_tags(segment: Segment) -> str:
    return "".join(x if isinstance(x, str) else re.sub("<[^>]*>", "", x.text) for x in segment)


def _is_locked(tree: Tree, element: Element) -> bool:
    text, parent = tree.inner(element).strip(), element.getparent()
    return bool(
        "donottranslate" in tree.source.file.name
        or any(each.get("translatable") == "false" for each in (element, parent, tree.root))
        or _REFERENCE.fullmatch(text)
        or (parent.tag == "array" and _TYPED.fullmatch(text))
        or (_kind(parent) == "array" and _STORED.search(parent.get("name")) and " " not in text)
    )


def _as_form(xml: str, item: Element, category: str) -> str:
    return with_attributes(xml, {"quantity": category})


def _language_edits(tree: Tree) -> Iterator[Edit]:
    """tools:locale takes a folder's qualifier, such as de, pt-rBR or b+sr+Latn."""
    if "tools:locale" in attributes_of(tree.root) and (tag := tree.source.target_tag):
        is_short = re.fullmatch(r"\w+(-[A-Z]{2})?", tag)
        qualifier = tag.replace("-", "-r") if is_short else "b+" + tag.replace("-", "+")
        yield tree.setting(tree.root, {"tools:locale": qualifier})


def _order(units: list[Unit]) -> list[str]:
    """Of the <xliff:g> whose arguments have no number, and are thus filled in from the left."""
    codes = (x for unit in units for x in unit.source if isinstance(x, Code) and x.node is not None)
    return [code.text for code in codes if re.search(r">%(?!\d+\$|%)", code.text)]
