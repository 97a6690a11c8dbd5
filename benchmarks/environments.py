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
    # The peers' releases may be older than our Python: TensorFlow 2.12 ends at 3.11.
    base = os.environ.get("T2T_PEER_PYTHON", sys.executable)
    try:
        subprocess.run([base, "-m", "venv", "--clear", folder], check=True)
        install = [str(python), "-m", "pip", "install", "--quiet", *REQUIREMENTS[peer]]
        subprocess.run(install, check=True, stdout=sys.stderr)
    except (OSError, subprocess.CalledProcessError) as error:
        raise UserError(
            f"Could not install {' '.join(REQUIREMENTS[peer])} with {base}: "
            "check the network, or set T2T_PEER_PYTHON to a Python 3.11."
        ) from error
    receipt.write_text(wanted)
    return python
