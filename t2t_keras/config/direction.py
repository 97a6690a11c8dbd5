"""Which way a text is translated."""

from typing import NamedTuple, Self


class Direction(NamedTuple):
    """A language of "" is any, or one that is not known."""

    source: str = ""
    target: str = ""

    @classmethod
    def named(cls, name: str) -> Self:
        return cls(*name.partition("-")[::2])

    @classmethod
    def stored_as(cls, key: str) -> Self:
        return cls(*key.partition(">")[::2])

    @property
    def name(self) -> str:
        """As users write it: en-de."""
        return f"{self.source}-{self.target}"

    @property
    def key(self) -> str:
        """As files store it: en>de, since a language such as pt-BR has a hyphen of its own."""
        return f"{self.source}>{self.target}"

    @property
    def reverse(self) -> Self:
        return type(self)(self.target, self.source)
