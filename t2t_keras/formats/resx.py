""".NET's .resx and .resw. Only strings are text: typed data and a designer's notes are not."""

import re

from t2t_keras.formats.document import Document, Source
from t2t_keras.formats.format_strings import Syntax
from t2t_keras.formats.outline import Entry
from t2t_keras.formats.xml import Element, children
from t2t_keras.formats.xml_messages import Messages, Value, note_above, place_of
from t2t_keras.formats.xml_tree import Tree
from t2t_keras.text.languages import closeness
from t2t_keras.text.segments import Code, Role, Segment, joined, written

_ITEM = r"\{\d+ *(?:, *-?\d+ *)?(?::[^{}]*)?\}"
_COMPOSITE = Syntax(re.compile(r"\{\{\w+\}\}|\{\{|\}\}|" + _ITEM), "{}")
# Properties of Windows Forms and XAML that are stored as strings, and are not shown as text.
_SETTING = re.compile(
    r"\.((?<!Properties\.)Name|\w*(Key|Member|Uri|Url|Format|Alignment|Mode)|Modifiers|Mask|Tag"
    r"|DefaultExt|FileName|FieldName|DataPropertyName|HelpKeyword|HelpNamespace|ImageLocation"
    r"|Font\w*|FlowDirection|Visibility|TextWrapping|Language|Source|Glyph|Icon|\w*(Width|Height))$"
)
# The rules that Microsoft's localisation tools read in a comment.
_LOCKED = re.compile(r"\{Locked(?:\s*=\s*(?P<but>!?)(?P<cultures>[\w, -]+))?\}", re.IGNORECASE)
_FIXED = re.compile(r'\{(?:Locked|Str(?:Begins|Contains|Ends))\s*=((?:\s*"[^"]*"\s*,?)+)\}', re.I)
_FILTER = r"\|\*\.[^|]*\|?"  # Of a file dialog, as in Pictures (*.png)|*.png|All files|*.*
_WILDCARDS = r"\*\.[\w*]+(?:[;,] ?\*\.[\w*]+)*"


def read(source: Source) -> Document:
    tree = Tree(source, "root", ["data"])
    messages = Messages(tree)
    headers = messages.by_name((x.get("name"), x) for x in children(tree.root, "resheader"))
    data = messages.by_name((x.get("name"), x) for x in children(tree.root, "data"))
    if not headers and not data and tree.root.find("*") is not None:
        raise messages.fault(tree.root, "there is no <resheader> or <data>: give a .resx file")
    has_properties = source.file.suffix == ".resw" or any(name.startswith(">>") for name in data)
    entries = [messages.entry(f"resheader/{name}", x, x) for name, x in headers.items()]
    for name, element in data.items():
        is_string = element.get("type", "System.String").partition(",")[0] == "System.String"
        if is_string and not element.get("mimetype") and not name.startswith(">>"):
            is_setting = has_properties and bool(_SETTING.search(name))
            entries.append(_entry(messages, name, element, is_setting))
    entries.sort(key=lambda entry: entry.start)
    return messages.document(messages.group("", tree.root, tree.root, entries), read)


def _entry(messages: Messages, name: str, data: Element, is_setting: bool) -> Entry:
    tree = messages.tree
    element = next(iter(children(data, "value")), data)  # Old files have the text in <data>.
    if len(element):
        if "".join(element.itertext(element.tag)).strip():
            messages.left_out.append((place_of(element), "its value holds markup or a comment"))
        return messages.entry(f"data/{name}", data, data)
    text, note = element.text or "", data.findtext("comment") or note_above(data)
    is_format = _is_format(text)

    def spell(translation: Segment) -> str:
        if is_format:
            translation = _COMPOSITE.with_strays_doubled(translation, text)
        return tree.with_text(element, written(translation))

    segment = _with_fixed_parts(_COMPOSITE.marked([text]) if is_format else [text], note)
    is_locked = is_setting or _is_locked(note, tree.source.target_tag)
    units = messages.add(Value(element, segment, spell, is_locked), name, note=note)
    return messages.entry(f"data/{name}", data, data, units)


def _is_format(text: str) -> bool:
    """Whether it has an item such as {0}, and String.Format would accept it."""
    has_item = any(re.fullmatch(_ITEM, each) for each in _COMPOSITE.placeholder.findall(text))
    return has_item and _COMPOSITE.accepts(text)


def _is_locked(note: str, language: str) -> bool:
    """{Locked}, {Locked=de,fr} for these languages, and {Locked=!de} for all others."""
    for rule in _LOCKED.finditer(note):
        if not rule["cultures"]:
            return True
        is_named = any(closeness(language, each.strip()) for each in rule["cultures"].split(","))
        if language and is_named != bool(rule["but"]):
            return True
    return False


def _with_fixed_parts(segment: Segment, note: str) -> Segment:
    """With codes for what {Locked="…"} names, and for the patterns of file names."""
    terms = (term for rule in _FIXED.findall(note) for term in re.findall('"([^"]+)"', rule))
    fixed = [_as_word(term.strip()) for term in terms if re.search(r"[^\W\d]", term)]
    pattern = "|".join([_FILTER, _WILDCARDS, *sorted(fixed, key=len, reverse=True)])
    items: Segment = []
    for item in segment:
        if isinstance(item, Code):
            items.append(item)
            continue
        for number, part in enumerate(re.split(f"({pattern})", item)):
            role = Role.BREAK if re.fullmatch(_FILTER, part) else Role.WORD
            items.append(Code(role, part) if number % 2 else part)
    return joined(items)


def _as_word(term: str) -> str:
    """A pattern for it, that does not find "in" in "line"."""
    return rf"(?:(?<!\w)|(?!\w)){re.escape(term)}(?:(?!\w)|(?<!\w))"
