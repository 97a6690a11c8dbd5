"""Writes docs/flags.md from the commands' options. Run it after you add or change an option.

usage: python bin/flags_page.py
"""

import importlib
import re
import textwrap
from pathlib import Path

from t2t_keras.cli.flags import Field, describe
from t2t_keras.cli.main import COMMANDS

PAGE = Path(__file__).resolve().parents[1] / "docs" / "flags.md"
OPENING = """\
<!-- Written by `python bin/flags_page.py`. Change that script or the help texts, not this page. -->

# Options

This page lists the options of every command, with their defaults. Each command prints its own:

```sh
t2t-keras train --help
```

- Write an option as `--name=value`. A later option overrides an earlier one.
- An option that is shown as `--name` is a switch that is off by default. One that is shown as
  `--[no]name` is turned off with `--noname`.
- The values of a repeatable option, such as `--train_data` or `--references`, add up. Values on
  the command line replace those of a flagfile.
- An empty value, as in `--train_minutes=`, takes back what a flagfile has set.
- A trained model stores its decoding options, and uses those unless you give others.

A *flagfile* is a file with one option on each line. Every command takes one with `--flagfile`,
by its path or by the name of a file in `configs/`, such as `small`. A flagfile that another one
includes is looked for beside that one. Paths of data are relative to the current folder.

Results go to stdout, and everything else goes to stderr. A mistake gets a one-line message and
exit status 2. `TF_CPP_MIN_LOG_LEVEL=0` shows TensorFlow's own notices.
"""


def page() -> str:
    """A group of options that several commands share is shown under the first of them."""
    commands = ", ".join(f"[`{command}`](#{command})" for command in COMMANDS)
    parts = [OPENING.strip(), wrapped(f"The commands are {commands}.")]
    shown_under: dict[tuple[str, str], str] = {}
    for command, summary in COMMANDS.items():
        parts += [f"## {command}", summary]
        shared: dict[str, list[str]] = {}
        for heading, fields in importlib.import_module(f"t2t_keras.cli.{command}").FLAGS.items():
            rows = table(fields)
            first = shown_under.setdefault((heading, rows), command)
            if first == command:
                parts += [f"### {heading}", rows]
            else:
                shared.setdefault(first, []).append(heading)
        if shared:
            parts.append(also_taken(command, shared))
    return "\n\n".join(parts) + "\n"


def also_taken(command: str, shared: dict[str, list[str]]) -> str:
    lines = [f"`{command}` also takes these groups of options:", ""]
    for other, headings in shared.items():
        listed = ", ".join(f'"{heading}"' for heading in headings)
        lines.append(wrapped(f"- Listed under [`{other}`](#{other}): {listed}.", indent="  "))
    return "\n".join(lines)


def table(fields: list[Field]) -> str:
    rows = [f"| `{option}` | {escaped(text)} |" for option, text in map(describe, fields)]
    return "\n".join(["| option | meaning |", "|---|---|", *rows])


def escaped(text: str) -> str:
    """A help text is plain text, in which Markdown would take these for markup."""
    return re.sub(r"[|<*]", r"\\\g<0>", text)


def wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(text, 100, subsequent_indent=indent, break_on_hyphens=False)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
