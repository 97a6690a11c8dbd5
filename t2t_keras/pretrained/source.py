"""The files of a pretrained model, in a folder or on the Hugging Face Hub."""

import json
import logging
import shlex
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from t2t_keras.base.errors import UserError
from t2t_keras.base.progress import with_progress
from t2t_keras.model.weights import Weights
from t2t_keras.pretrained.hub import HubModel, read_card
from t2t_keras.storage.formats import read_json

HUB = "hf://"
WEIGHTS = "model.safetensors"
# For `transformers`, which can read the pickled pytorch_model.bin that we never open.
SAVE_AGAIN = (
    "import sys, transformers as t; [kind.from_pretrained(sys.argv[1]).save_pretrained(sys.argv[2])"
    " for kind in (t.{}, t.AutoTokenizer)]"
)

log = logging.getLogger(__name__)


class Source:
    """`name` is a folder, or OWNER/NAME on the Hub with an optional hf:// and @revision."""

    def __init__(self, flag: str, name: str) -> None:
        self.flag = f"--{flag}={name}" if flag else name
        self.name, self.folder = name, Path(name).expanduser()
        self.is_local = not name.startswith(HUB) and self.folder.is_dir()
        repository, _, self.revision = name.removeprefix(HUB).partition("@")
        self.title = self.folder.resolve().name if self.is_local else repository  # With no path.

    def fault(self, text: str) -> UserError:
        return UserError(f"{self.flag} {text}.")

    @cached_property
    def _hub(self) -> Any:

        return HubModel(self.title, self.revision, self.fault)

    @property
    def exact_name(self) -> str:
        return self.title if self.is_local else f"{HUB}{self.title}@{self._hub.commit}"

    def find(self, file: str, revision: str = "") -> Path | None:
        if self.is_local:
            return self.folder / file if (self.folder / file).is_file() else None
        return self._hub.find(file, revision)

    def require(self, file: str, revision: str = "") -> Path:
        if path := self.find(file, revision):
            return path
        raise self.fault(f"has no {file}: give a whole model, saved with its tokeniser")

    def config(self) -> dict[str, Any]:
        return read_json(self.require("config.json"))

    def settings(self, file: str) -> dict[str, Any]:
        """Of a JSON file that a model may lack."""
        path = self.find(file)
        return read_json(path) if path else {}

    def card(self) -> dict[str, Any]:

        readme = self.find("README.md")
        return read_card(readme) if readme else {}

    def tokenizer(self, kind: str) -> dict[str, Any]:
        """Its tokenizer.json, without what would read "[SEP]" in a user's text as a marker."""
        return (
            (self.settings("tokenizer.json") or json.loads(self._older_tokenizer(kind).to_str()))
            | dict.fromkeys(("post_processor", "padding", "truncation"))
            | {"added_tokens": []}
        )

    def tensors(self) -> Weights:
        import ml_dtypes  # noqa: F401 - It teaches NumPy bfloat16.
        from safetensors import SafetensorError, safe_open

        log.info(f"Loading {self.name}.")
        try:
            files = [safe_open(path, "numpy") for path in self._weight_files()]
            named = [(name, file) for file in files for name in file.keys()]  # noqa: SIM118
            return {
                name: file.get_tensor(name).astype(np.float32, copy=False)
                for name, file in with_progress(named, "Converting", len(named), "weights")
            }
        except SafetensorError:
            raise self.fault("has damaged weights: download or copy them again") from None

    def _weight_files(self) -> list[Path]:
        paths = self._safetensors()
        if not paths and not self.is_local and (revision := self._hub.conversion()):
            log.info(
                f"{self.title} has only pickled weights: using the Hub's conversion, {revision}."
            )
            paths = self._safetensors(revision)
        if paths:
            return paths
        kind = "AutoModelForSeq2SeqLM" if self.config().get("is_encoder_decoder") else "AutoModel"
        model = str(self.folder) if self.is_local else self.title
        command = shlex.join(["python", "-c", SAVE_AGAIN.format(kind), model, "converted"])
        raise self.fault(
            f"has no {WEIGHTS}, and pickled weights are not safe to open: where `transformers` "
            f"and PyTorch are installed, run `{command}`, and give that folder"
        )

    def _safetensors(self, revision: str = "") -> list[Path]:
        if whole := self.find(WEIGHTS, revision):
            return [whole]
        index = self.find(f"{WEIGHTS}.index.json", revision)
        shards = set(read_json(index).get("weight_map", {}).values()) if index else set()
        return [self.require(shard, revision) for shard in sorted(shards)]

    def _older_tokenizer(self, kind: str) -> Any:
        from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer

        if kind == "gpt2":
            return ByteLevelBPETokenizer(
                *(str(self.require(n)) for n in ("vocab.json", "merges.txt"))
            )
        pieces, settings = (
            self.require("vocab.txt"),
            read_json(self.require("tokenizer_config.json")),
        )
        return BertWordPieceTokenizer(
            str(pieces),
            lowercase=settings.get("do_lower_case", True),
            strip_accents=settings.get("strip_accents"),
            handle_chinese_chars=settings.get("tokenize_chinese_chars", True),
        )
