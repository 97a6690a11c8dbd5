"""Text as a tokeniser gets it, and how pieces spell it."""

import re
import unicodedata

WORD_START = "\u2581"  # How SentencePiece writes a space.
# Read as a space, so that a sentence stays one line and the marker never shows.
SPACE_LIKE = f"[\r\n{WORD_START}]"

_space_like = re.compile(SPACE_LIKE)
_byte = re.compile(rb"<0x([0-9A-F]{2})>")

# Patterns and their replacements, in the syntax that Python and the export's RE2 share.
Rewrites = tuple[tuple[str, str], ...]


def clean(text: str) -> str:
    """The text that is tokenised. Every other character comes back from `decode` as it was."""
    return _space_like.sub(" ", unicodedata.normalize("NFC", text)).strip()


def rewrite(text: str, rewrites: Rewrites) -> str:
    for pattern, replacement in rewrites:
        text = re.sub(pattern, replacement, text)
    return text


def spell(piece: str) -> bytes:
    """What a piece stands for, which may be a part of a character."""
    written = piece.replace(WORD_START, " ").encode()
    return _byte.sub(lambda byte: bytes.fromhex(byte[1].decode()), written)
