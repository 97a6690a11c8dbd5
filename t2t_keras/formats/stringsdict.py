"""Apple's .stringsdict: a property list of formats, with variations by number, width and device."""

from lxml import etree

from t2t_keras.base.errors import UserError
from t2t_keras.formats.document import Document, Source, Unit, has_letters
from t2t_keras.formats.format_strings import APPLE
from t2t_keras.formats.outline import Entry
from t2t_keras.formats.xml import Element
from t2t_keras.formats.xml_messages import Messages, Value, note_above, place_of
from t2t_keras.formats.xml_tree import Tree
from t2t_keras.text.plurals import CATEGORIES
from t2t_keras.text.segments import Segment, written

_FORMAT_KEY, _RULE_KEY = "NSStringLocalizedFormatKey", "NSStringFormatSpecTypeKey"
_TYPE_KEYS = (_RULE_KEY, "NSStringFormatValueTypeKey")


def read(source: Source) -> Document:
    if source.file.head().startswith(b"bplist"):
        raise UserError(f"{source.file} is a binary property list: run plutil -convert xml1 on it.")
    tree = Tree(source, "plist", ["string"])
    messages = Messages(tree)
    if (top := tree.root.find("dict")) is None:
        raise messages.fault(tree.root, "the property list holds no <dict>: give another file")

    def as_form(xml: str, string: Element, category: str) -> str:
        key = _key_of(string)
        between = tree.text[tree.spans[key].end : tree.spans[string].start]
        return tree.with_inner(key, category) + between + xml

    root = messages.group("", top, top, _entries(messages, top, (), ""))
    return messages.document(root, read, as_form)._replace(needs_locked=True)


def _entries(
    messages: Messages, dictionary: Element, path: tuple[str, ...], note: str
) -> list[Entry]:
    """`path` has the keys that lead to the dictionary."""
    values = _values(messages, dictionary)
    is_plural = _RULE_KEY in values and values[_RULE_KEY].text == "NSStringPluralRuleType"
    forms = _forms(messages, values, _message(path, note)) if path and is_plural else {}
    entries = []
    for name, element in values.items():
        key, units = _key_of(element), forms.get(name, [])
        own_note = note_above(key) or note
        if element.tag == "dict":
            children = _entries(messages, element, (*path, name), own_note)
            entries.append(messages.group(name, key, element, children))
            continue
        if name not in forms and name not in _TYPE_KEYS:
            if _is_text(element) and not is_plural:
                value = _value(messages.tree, element, is_format=name == _FORMAT_KEY)
                message = _message((*path, name), own_note)
                units = messages.add(value, message.key, message.context, own_note)
            else:
                messages.left_out.append((place_of(key), f"{name} is not a text or a plural form"))
        entries.append(messages.entry(name, key, element, units))
    return entries


def _values(messages: Messages, dictionary: Element) -> dict[str, Element]:
    """By their keys."""
    elements = list(dictionary.iterchildren(etree.Element))
    for number, element in enumerate(elements):
        is_key = element.tag == "key"
        if is_key != (number % 2 == 0) or (is_key and element is elements[-1]):
            raise messages.fault(element, "each <key> needs one value after it: fix it")
    names = (key.text or "" for key in elements[::2])
    return messages.by_name(zip(names, elements[1::2], strict=True))


def _key_of(value: Element) -> Element:
    return next(value.itersiblings("key", preceding=True))


def _is_text(element: Element) -> bool:
    return element.tag == "string" and not len(element)


def _message(path: tuple[str, ...], note: str) -> Unit:
    """A variable or a variation is the context."""
    context = "/".join(name for name in path[1:] if name != _FORMAT_KEY)
    return Unit("", [], key=path[0], context=context, note=note)


def _forms(messages: Messages, rule: dict[str, Element], message: Unit) -> dict[str, list[int]]:
    forms = {name: each for name, each in rule.items() if name in CATEGORIES}
    for name, element in forms.items():
        if not _is_text(element):
            raise messages.fault(element, f"the form {name} is not a plain <string>: make it one")
    values = {name: _value(messages.tree, each, is_format=True) for name, each in forms.items()}
    return messages.add_forms(values, message, _key_of, zero_is_exact=True)


def _value(tree: Tree, element: Element, is_format: bool) -> Value:
    """A variation by width or device is a format only if it has a placeholder."""
    text = element.text or ""

    def spell(translation: Segment) -> str:
        if APPLE.accepts(text) and (is_format or APPLE.placeholder.search(text)):
            translation = APPLE.with_strays_doubled(translation, text)
        return tree.with_text(element, written(translation))

    only_names_variables = "#@" in text and not has_letters([APPLE.placeholder.sub("", text)])
    return Value(element, APPLE.marked([text]), spell, only_names_variables)
