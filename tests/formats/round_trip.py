"""Two facts that hold for every format, and what its tests share."""

import random
from pathlib import Path

from t2t_keras.formats.document import Source
from t2t_keras.formats.read_back import written_safely
from t2t_keras.formats.registry import read_document
from t2t_keras.formats.unpacking import DataFile
from t2t_keras.text.segments import Translated, joined, with_own_codes

SIGNS = [*"\"'&<>%#:{}\\\n@?$*_[]|=-!`;,", "&amp;", "]]>", "-->", "<b>", "\\n", "''", ": ", " #"]
WORDS = ["Größe", "l", "été", "中文", "null", "no", "12", "😀"]


def read(kind, content, target_lang="de", source_lang="en", name="a"):
    """With no `target_lang`, a file in one language has its own plural forms."""
    data = content.encode() if isinstance(content, str) else content
    return read_document(
        kind, Source(DataFile(Path(name), data=data), "", source_lang, target_lang)
    )


def rewritten(document, change):
    """For each open unit, its codes with `change` of each text between them."""
    return {
        index: Translated(
            joined(change(x) if isinstance(x, str) else x for x in with_own_codes(unit.source))
        )
        for index, unit in document.open_units.items()
    }


def saved(document, translations):
    """The file, in which no translation may have been left out."""
    data, left_out = written_safely(document, translations)
    assert not left_out, [translations[index].segment for index in left_out]
    return data


def copied(document):
    """The file from a translator that changes nothing."""
    return saved(document, {n: Translated(unit.source) for n, unit in document.open_units.items()})


def awkward(document, seed):
    """Translations full of signs that mean something to one format or another."""
    chance = random.Random(seed)

    def change(text):
        parts = [*chance.choices(SIGNS, k=chance.randrange(1, 6)), *chance.choices(WORDS, k=2)]
        chance.shuffle(parts)
        return "".join(part + chance.choice(["", " "]) for part in parts) + text

    return rewritten(document, change)
