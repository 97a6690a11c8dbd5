"""Flags from config fields: flagfiles, parsing and help."""

import dataclasses
import difflib
import textwrap
import typing
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from absl import flags

from t2t_keras.base.errors import UserError
from t2t_keras.cli.flagfiles import Run, expand
from t2t_keras.config.options import Options

Config = TypeVar("Config", bound=Options)
Field = dataclasses.Field[Any]
Groups = dict[str, list[Field]]  # By the heading that --help shows.

_DEFINE: dict[Any, Any] = {
    bool: flags.DEFINE_bool,
    int: flags.DEFINE_integer,
    float: flags.DEFINE_float,
    str: flags.DEFINE_string,
    tuple: flags.DEFINE_multi_string,
}


@dataclasses.dataclass(frozen=True)
class Given:
    """The flags that the user gave, and only those."""

    values: dict[str, Any]
    flagfiles: list[Path]
    on_command_line: set[str]
    arguments: tuple[str, ...] = ()  # The words that belong to no flag.

    def of(self, config: type[Options]) -> dict[str, Any]:
        names = {field.name for field in dataclasses.fields(config)}
        return {name: value for name, value in self.values.items() if name in names}

    def build(self, config: type[Config]) -> Config:
        return config(**self.of(config))

    def require(self, *names: str) -> None:
        for name in names:
            if not self.values.get(name):
                raise UserError(f"--{name} is missing: add it, or see --help.")


def group(config: type[Options], only: Collection[str] = ()) -> Groups:
    """The flags of one config under the first line of its docstring."""
    fields = [field for field in dataclasses.fields(config) if field.metadata]
    heading = (config.__doc__ or "").splitlines()[0]
    return {heading: [field for field in fields if not only or field.name in only]}


def regroup(groups: Groups, headings: Mapping[str, str]) -> Groups:
    """Under each of `headings` the flags that it names. All others stay under their own."""
    fields = {field.name: field for members in groups.values() for field in members}
    regrouped = {
        heading: [fields.pop(name) for name in names.split()] for heading, names in headings.items()
    }
    for heading, members in groups.items():
        regrouped.setdefault(heading, []).extend(each for each in members if each.name in fields)
    return {heading: members for heading, members in regrouped.items() if members}


def parse(arguments: Sequence[str], groups: Groups, takes_arguments: bool = False) -> Given:
    runs, flagfiles = expand(arguments)
    return dataclasses.replace(parse_runs(runs, groups, takes_arguments), flagfiles=flagfiles)


def parse_runs(runs: Sequence[Run], groups: Groups, takes_arguments: bool = False) -> Given:
    """A later flag beats an earlier one. Lists add up, but the command line's replace a file's."""
    fields = {field.name: field for members in groups.values() for field in members}
    values: dict[str, Any] = {}
    lists: dict[bool, dict[str, list[str]]] = {True: {}, False: {}}
    typed: set[str] = set()
    inputs: dict[tuple[str, str], str] = {}  # By the flagfile, if any, and the flag.
    arguments: list[str] = []
    for origin, words in runs:
        place = f"{origin}: " if origin else ""
        parsed, stray = _parse_words(words, fields, place)
        if stray and (origin or not takes_arguments):
            raise UserError(f"{place}{stray[0]!r} belongs to no option: write --name=value.")
        arguments += stray
        for name, value in parsed.items():
            if fields[name].metadata.get("once"):
                key = (origin or "").rpartition(", line")[0], name
                values[name] = inputs[key] = _only_input(name, [inputs.get(key, ""), *value], place)
            elif isinstance(value, list):
                if origin and value == [""]:  # It takes back what files have given so far.
                    lists[False].pop(name, None)
                lists[origin is None].setdefault(name, []).extend(filter(None, value))
            else:
                values[name] = value
            if origin is None:
                typed.add(name)
    return Given(values | lists[False] | lists[True], [], typed, tuple(arguments))


def _only_input(name: str, values: list[str], place: str) -> str:
    if len(named := list(dict.fromkeys(filter(None, values)))) > 1 and values[-1]:
        raise UserError(f"{place}--{name} is given as {named[0]} and as {named[1]}: give one.")
    return values[-1]


def _parse_words(
    words: list[str], fields: dict[str, Field], place: str
) -> tuple[dict[str, Any], list[str]]:
    parser = flags.FlagValues()
    for name, field in fields.items():
        # An empty value takes back a number that a flagfile set, so absl sees it as text.
        kind = str if _is_optional_number(field) else _kind(field)
        define = _DEFINE[tuple if field.metadata.get("once") else kind]
        define(name, None, field.metadata["help"], flag_values=parser)
    try:
        stray = parser(["t2t-keras", *words])[1:]
    except flags.UnrecognizedFlagError as error:
        close = difflib.get_close_matches(error.flagname, fields, n=1)
        mend = f"did you mean --{close[0]}?" if close else "see --help."
        raise UserError(f"{place}This command has no option --{error.flagname}: {mend}") from None
    except flags.Error as error:
        raise UserError(f"{place}{str(error).splitlines()[0]}: see --help.") from None
    values: dict[str, Any] = {name: parser[name].value for name in fields if parser[name].present}
    for name, value in values.items():
        if _is_optional_number(fields[name]):
            values[name] = _number(fields[name], value, place)
    return values, stray


def _is_optional_number(field: Field) -> bool:
    return field.default is None and _kind(field) is not bool


def _number(field: Field, text: str, place: str) -> Any:
    try:
        return _kind(field)(text) if text else None
    except ValueError:
        wanted = "a whole number" if _kind(field) is int else "a number"
        raise UserError(f"{place}--{field.name}={text} is not allowed: give {wanted}.") from None


def _kind(field: Field) -> Any:
    if typing.get_origin(field.type) is tuple:
        return tuple
    return (typing.get_args(field.type) or [field.type])[0]


def describe(field: Field) -> tuple[str, str]:
    """A flag as it is typed, with its default, and what it does."""
    choices = field.metadata["choices"]
    text = field.metadata["help"] + (f" One of {', '.join(choices)}." if choices else "")
    if _kind(field) is bool:
        return (f"--{field.name}" if field.default is False else f"--[no]{field.name}"), text
    return f"--{field.name}={'' if field.default in (None, ()) else field.default}", text


def help_text(groups: Groups) -> str:
    lines = []
    for heading, fields in groups.items():
        lines += ["", f"{heading}:"]
        for flag, text in map(describe, fields):
            lines += textwrap.wrap(
                text,
                100,
                initial_indent=f"  {flag:<28} ",
                subsequent_indent=" " * 31,
                break_on_hyphens=False,
            )
    return "\n".join(lines)
