"""Characters that XML forbids and that translation tools write all the same."""

import re
from collections.abc import Iterable, Iterator

# In Word, 0B and 0C are breaks, and 1E is a hyphen that never breaks. The others show nothing.
_SHOWN_AS = bytes.maketrans(b"\x0b\x0c\x1e", b"  -")
_UNSEEN = bytes(set(range(1, 32)) - set(b"\t\n\r\x0b\x0c\x1e"))
# References to those, and to the halves of a surrogate pair. In CDATA they are only text.
_SUSPECT = (
    rb"&#(?:x0*(?:1?[\da-f]|d[89a-f][\da-f]{2}|fff[ef])|0*(?:[1-3]?\d|5[5-7]\d{3}|6553[45]));"
)
_REFERENCES = re.compile(rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|((?:" + _SUSPECT + rb")+)", re.I | re.S)


def cleaned_xml(pieces: Iterable[str]) -> Iterator[bytes]:
    """The pieces in UTF-8, so that one bad character does not cost the whole file."""
    rest = b""
    for piece in pieces:
        data = rest + piece.replace("\ufffe", "").replace("\uffff", "").encode()
        end = data.rfind(b">") + 1 or len(data)  # So that no reference is cut in two.
        data, rest = data[:end], data[end:]
        if b"&#" in data:
            data = _REFERENCES.sub(_allowed_references, data)
        yield data.translate(_SHOWN_AS, _UNSEEN)
    yield rest.translate(_SHOWN_AS, _UNSEEN)


def _allowed_references(found: re.Match[bytes]) -> bytes:
    if not found[1]:
        return found[0]
    numbers = re.findall(rb"#([xX]?)0*(\w+)", found[1])
    text = "".join(chr(int(digits, 16 if is_hex else 10)) for is_hex, digits in numbers)
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    text = text.encode().translate(_SHOWN_AS, _UNSEEN).decode()
    return "".join(f"&#{ord(x)};" for x in text if x not in "\0\ufffe\uffff").encode()
