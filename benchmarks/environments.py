"""A virtual environment for each peer, since their requirements conflict with ours."""

import os
import subprocess
import sys
from pathlib import Path

from t2t_keras.base.errors import UserError

ROOT = Path(__file__).resolve().parent.parent
REQUIREMENTS = {
    "opennmt-tf": ("OpenNMT-tf==2.32.0", "tensorflow==2.12.1"),
    "pytorch": ("torch==2.13.0", "numpy"),
    "transformers": ("torch==2.13.0", "transformers>=5,<6", "sentencepiece", "protobuf"),
    "ctranslate2": ("ctranslate2>=4.9,<5", "sentencepiece"),
    # Only what its machine translation imports, of a hundred dependencies.
    "weblate": (
        *(
            "--no-deps",
            "--no-compile",
            "weblate==2026.10.1",
            "Django==6.0.9",
            "asgiref",
            "sqlparse",
        ),
        *("httpx2", "httpcore2", "anyio", "h11", "idna", "truststore", "typing_extensions"),
        *("packaging", "python-dateutil", "rapidfuzz", "siphashc"),
    ),
}


def peer_python(peer: str) -> Path:
    """The interpreter under .peers/, installed from PyPI on first use."""
    folder = ROOT / ".peers" / peer
    python = folder / "bin" / "python"
    # Written last, so that an interrupted install is done again.
    receipt, wanted = folder / "requirements.txt", "\n".join(REQUIREMENTS[peer])
    if receipt.exists() and receipt.read_text() == wanted:
        return python
    print(f"Installing {peer} into {folder}, once.", file=sys.stderr)
    base, fix = _base_python(peer)
    try:
        subprocess.run([base, "-m", "venv", "--clear", folder], check=True)
        install = [str(python), "-m", "pip", "install", "--quiet", *REQUIREMENTS[peer]]
        subprocess.run(install, check=True, stdout=sys.stderr)
    except (OSError, subprocess.CalledProcessError) as error:
        raise UserError(
            f"Could not install {' '.join(REQUIREMENTS[peer])} with {base}: "
            f"check the network, or {fix}."
        ) from error
    receipt.write_text(wanted)
    return python


def _base_python(peer: str) -> tuple[str, str]:
    """With the fix if it fails. Weblate needs Python 3.12, and TensorFlow 2.12 ends at 3.11."""
    if peer != "weblate":
        base = os.environ.get("T2T_PEER_PYTHON", sys.executable)
        return base, "set T2T_PEER_PYTHON to a Python 3.11"
    # pyenv has a python3.12 on the PATH that runs only where that version is chosen.
    newer = next(Path.home().glob(".pyenv/versions/3.1[23].*/bin/python"), "python3.12")
    return sys.executable if sys.version_info >= (3, 12) else str(newer), "install Python 3.12"
