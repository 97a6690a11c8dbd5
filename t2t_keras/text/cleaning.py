"""Text as a tokeniser gets it, and how pieces spell it."""

import functools
import re
import unicodedata

import regex

WORD_START = "\u2581"  # How SentencePiece writes a space.
# Read as a space, so that a sentence stays one line and the marker never shows.
SPACE_LIKE = f"[\r\n{WORD_START}]"
SHORT_TEXT = 1000  # Characters.

_space_like = re.compile(SPACE_LIKE)
_byte = re.compile(rb"<0x([0-9A-F]{2})>")
_compiled = functools.lru_cache(1000)(regex.compile)  # Its own cache is slow to look up.

# Patterns and their replacements, which Python and a SavedModel's graph both run.
Rewrites = tuple[tuple[str, str], ...]


def clean(text: str) -> str:
    """The text that is tokenised. Every other character comes back from `decode` as it was."""
    return _space_like.sub(" ", unicodedata.normalize("NFC", text)).strip()


def rewrite(text: str, rewrites: Rewrites) -> str:
    for pattern, replacement in rewrites:
        # To let other threads run meanwhile costs a server more than a short text's match does.
        text = _compiled(pattern).sub(replacement, text, concurrent=len(text) > SHORT_TEXT)
    return text


def spell(piece: str) -> bytes:
    """What a piece stands for, which may be a part of a character."""
    written = piece.replace(WORD_START, " ").encode()
    return _byte.sub(lambda byte: bytes.fromhex(byte[1].decode()), written)
