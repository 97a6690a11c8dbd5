"""Patterns that Python and a SavedModel's graph both run.

The graph's RE2 has no lookarounds and no backreferences, so a pattern's context is data of its own.
"""

from collections.abc import Iterable
from typing import NamedTuple


class InContext(NamedTuple):
    """None of the three patterns may capture."""

    pattern: str
    before: str = ""
    after: str = ""

    def with_lookarounds(self) -> str:
        before = f"(?<={self.before})" if self.before else ""
        after = f"(?={self.after})" if self.after else ""
        return f"{before}(?:{self.pattern}){after}"


def not_after(characters: str) -> str:
    return f"^|[^{characters}]"


def not_before(characters: str) -> str:
    return rf"\Z|[^{characters}]"


def any_of(patterns: Iterable[InContext]) -> str:
    return "|".join(each.with_lookarounds() for each in patterns)
