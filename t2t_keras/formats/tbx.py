"""TBX term bases, of version 2 and 3."""

from collections.abc import Iterator

from t2t_keras.formats.sides import Sides
from t2t_keras.formats.unpacking import DataFile
from t2t_keras.formats.xml import LANG, Element, children, stream


def read(file: DataFile, sides: Sides) -> Iterator[tuple[str, str]]:
    """Every source term of an entry, with the preferred target term."""
    root = "martif" if b"<martif" in file.head() else "tbx"
    for entry in stream(file, sides.config.encoding, root, ("termEntry", "conceptEntry")):
        sets = children(entry, "langSet", "langSec")
        labels = [each.get(LANG) or each.get("lang", "") for each in sets]
        if len(sets) > 1 and not all(sides.languages):
            sides.pick(file, labels)
        source, target = (sides.find(file, labels, side) for side in (0, 1))
        if source is None or target is None:
            continue
        allowed = [
            (text, status) for text, status in _terms(sets[target]) if not _is_banned(status)
        ]
        for best, _ in sorted(allowed, key=lambda each: "preferred" not in each[1])[:1]:
            yield from ((text, best) for text, _ in _terms(sets[source]))


def _terms(language: Element) -> Iterator[tuple[str, str]]:
    for group in language.iter():
        if (term := group.find("{*}term")) is not None:
            notes = [*group.iter("{*}termNote"), *group.iter("{*}administrativeStatus")]
            status = " ".join(note.text or "" for note in notes).lower()
            yield "".join(term.itertext()).strip(), status


def _is_banned(status: str) -> bool:
    return any(
        word in status for word in ("deprecated", "superseded", "notrecommended", "forbidden")
    )
