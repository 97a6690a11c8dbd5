"""Runs the blocks of a page as its reader would.

Every `sh` and `python` block runs, in order, in one folder, and none may fail. The `sh` blocks
share one shell and the `python` blocks one namespace. Output goes in `text` blocks. A block that
cannot run follows a line `<!-- not run: REASON -->`. A command that serves ends with `&`.

Commands are changed in three ways alone. `train` and `sweep` get a limit on their steps, the
paper's model gets one layer, and a server gets a free port, on which it has to answer before the
next command starts.
"""

import contextlib
import os
import re
import select
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

from tests.tiny import ROOT

README = ROOT / "README.md"
FEW_STEPS = "--train_steps=2"
BLOCK_SECONDS = 900
PORTS = {"t2t-keras serve": "8501", "tensorboard": "6006"}
TRAINING = re.compile(r"^[^#\n]*?(t2t-keras |bin/)(train|sweep)\b[^#|>&;\n]*", re.MULTILINE)
SERVING = re.compile(rf"^({'|'.join(PORTS)})\b([^#\n]*)&(?: +#.*)?$", re.MULTILINE)

# Each reads the path of a block, runs it with all output on stderr, and answers with a line.
SHELL = """
set -e -o pipefail
curl() { command curl --no-progress-meter --fail-with-body "$@"; }
wait_for() { until curl "http://127.0.0.1:$1/" &>/dev/null; do kill -0 $!; sleep 1; done; }
while read -r block; do . "$block" </dev/null >&2; echo; done
"""
PYTHON = """
import os, sys
answers, namespace = os.fdopen(os.dup(1), "w"), {"__name__": "__main__"}
os.dup2(2, 1)
for path in map(str.strip, sys.stdin):
    exec(compile(open(path, encoding="utf-8").read(), path, "exec"), namespace)
    print(file=answers, flush=True)
"""
INTERPRETERS = {"sh": ["bash", "-c", SHELL], "python": ["python", "-u", "-c", PYTHON]}


class Block(NamedTuple):
    place: str
    heading: str
    language: str
    code: str
    comment: str  # The HTML comment right above it, if there is one.

    @property
    def reason_not_to_run(self):
        found = re.fullmatch(r"<!-- not run: (\w.*) -->", self.comment, re.DOTALL)
        return found[1] if found else ""


def blocks_of(page):
    blocks, heading, comment = [], "", ""
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    for number, token in enumerate(tokens):
        if token.type == "heading_open":
            heading = tokens[number + 1].content
        if token.type in ("fence", "code_block"):
            place = f"{page.name}, line {token.map[0] + 1}"
            blocks.append(Block(place, heading, token.info.strip(), token.content, comment))
        comment = token.content.strip() if token.type == "html_block" else ""
    return blocks


def runnable(page):
    return [x for x in blocks_of(page) if x.language in INTERPRETERS and not x.reason_not_to_run]


def files_of_checkout(*folders):
    """Without what git ignores, such as the models that someone trained in the checkout."""
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "-z", *folders]
    names = subprocess.check_output(command, cwd=ROOT, encoding="utf-8").split("\0")
    return sorted(ROOT / name for name in names if (ROOT / name).is_file())


def copy_from_checkout(destination, *folders):
    for path in files_of_checkout(*folders):
        copy = destination / path.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)


def make_venv_with_our_dependencies(venv):
    """It spares the download of TensorFlow. The editable t2t-keras does not come with them."""
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    (packages,) = venv.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    shutil.copy(Path(sys.executable).with_name("tensorboard"), venv / "bin")


def run_blocks(blocks, folder, venv=None):
    """All that the blocks print. Without `venv`, the commands are those of this checkout."""
    programs = venv / "bin" if venv else Path(sys.executable).parent
    environment = os.environ | {
        "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": "" if venv else str(ROOT),
    }
    ports = _free_ports(blocks)
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:
        log = Path(scratch, "log")
        interpreters = {
            language: stack.enter_context(_started(command, folder, environment, log))
            for language, command in INTERPRETERS.items()
        }
        for number, block in enumerate(blocks):
            path = Path(scratch, f"block_{number}")
            path.write_text(_bent(block, ports), encoding="utf-8")
            process, start = interpreters[block.language], log.stat().st_size
            print(path, file=process.stdin, flush=True)
            answered, _, _ = select.select([process.stdout], [], [], BLOCK_SECONDS)
            output = log.read_bytes()[start:].decode(errors="replace")
            print(f"{block.place}:\n{output}")
            assert answered, f"{block.place} did not end"
            assert process.stdout.readline(), f"{block.place} failed:\n{block.code}\n{output}"
        return log.read_text(encoding="utf-8", errors="replace")


@contextlib.contextmanager
def _started(command, folder, environment, log):
    """In a process group of its own, so that the servers that it starts end with it."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        log.open("a") as output,
        subprocess.Popen(
            command, cwd=folder, env=environment, stderr=output, process_group=0, **pipes
        ) as process,
    ):
        try:
            yield process
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def _free_ports(blocks):
    """One for each port that the page uses."""
    named = re.findall(r"--port=(\d{4})", "".join(block.code for block in blocks))
    with contextlib.ExitStack() as stack:
        return {
            port: str(stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1])
            for port in {*PORTS.values(), *named}
        }


def _bent(block, ports):
    def with_port(command):
        named = re.search(r"--port=(\d+)", command[2])
        port = ports[named[1] if named else PORTS[command[1]]]
        return f"{command[1]}{command[2]} --port={port} & wait_for {port}"

    code = re.sub(rf"(?<=:)({'|'.join(ports)})\b", lambda port: ports[port[0]], block.code)
    if block.language == "python":
        return code
    code = TRAINING.sub(rf"\g<0> {FEW_STEPS} ", code.replace("\\\n", ""))
    code = re.sub(r"--flagfile=(configs/)?base\b\S*", r"\g<0> --num_layers=1", code)
    return SERVING.sub(with_port, code)
