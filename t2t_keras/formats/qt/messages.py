"""What a <message> says, and how a text is spelt in it."""

import itertools
import re

from t2t_keras.formats.document import State
from t2t_keras.formats.xml import Element, children, name_of
from t2t_keras.text.tags import escaped

# Qt shows the first of several texts that fits, and holds them as one with this between them.
VARIANT_END = "\x9c"
# XML cannot hold the first kind, and lupdate spells the second out.
_SPELT_OUT = re.compile(r"([\x01-\x08\x0b-\x1f])|[^\S\0-\x7f]")


def text_in(message: Element, name: str) -> str:
    return "".join(map(text_of, children(message, name)[:1]))


def text_of(element: Element) -> str:
    if element.get("variants") == "yes":
        return VARIANT_END.join(filter(None, map(text_of, children(element, "lengthvariant"))))
    pieces = [element.text or ""]
    for child in element:
        pieces += [_byte(child.get("value", "")) if name_of(child) == "byte" else "", child.tail]
    return "".join(filter(None, pieces))


def is_plural(message: Element) -> bool:
    return message.get("numerus") == "yes"


def forms_of(message: Element) -> list[Element]:
    """The elements that hold its translations."""
    if is_plural(message):
        return message.findall("translation/numerusform")
    return children(message, "translation")[:1]


def texts_of(message: Element) -> list[str]:
    return list(map(text_of, forms_of(message)))


def name_of_message(message: Element) -> tuple[str, str]:
    """Its context and its key. Without an id, a comment tells two with one text apart."""
    # `find` would look through all of the context's messages.
    head = itertools.takewhile(lambda each: name_of(each) != "message", message.getparent())
    context = "".join(text_of(each) for each in head if name_of(each) == "name")
    comment = text_in(message, "comment")
    if message.get("id"):
        return context, message.get("id")
    return f"{context}|{comment}" if comment else context, text_in(message, "source")


def kind_of(message: Element) -> str:
    """It is "" for a finished message."""
    return "".join(each.get("type", "") for each in children(message, "translation")[:1])


def is_obsolete(message: Element) -> bool:
    return kind_of(message) in ("vanished", "obsolete")


def state_of(message: Element, target: str) -> State:
    if not target:
        return State.EMPTY
    return State.DRAFT if kind_of(message) == "unfinished" else State.TRANSLATED


def markup(text: str, line_end: str) -> str:
    """As lupdate writes it, so that its next run changes nothing."""
    pieces, done = [], 0
    for found in _SPELT_OUT.finditer(text):
        number = f"x{ord(found[0]):x}"
        pieces.append(_escaped(text[done : found.start()]))
        pieces.append(f'<byte value="{number}"/>' if found[1] else f"&#{number};")
        done = found.end()
    return "".join([*pieces, _escaped(text[done:])]).replace("\n", line_end)


def _escaped(text: str) -> str:
    return escaped(text).replace('"', "&quot;").replace("'", "&apos;")


def _byte(value: str) -> str:
    """Qt too reads a value that is no character as nothing."""
    try:
        number = int(value[1:], 16) if value.startswith("x") else int(value)
        return chr(number).encode().decode().strip("\0")
    except (ValueError, OverflowError):
        return ""
