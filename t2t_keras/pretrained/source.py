"""The files of a pretrained model, in a folder or on the Hugging Face Hub."""

import contextlib
import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from t2t_keras.errors import UserError, require_extra
from t2t_keras.storage.formats import read_json
from t2t_keras.storage.weights import Weights

WEIGHTS = "model.safetensors"

log = logging.getLogger(__name__)


class Source:
    def __init__(self, flag: str, name: str) -> None:
        for package in ("huggingface_hub", "safetensors", "tokenizers"):
            require_extra("pretrained", package, f"--{flag}")
        self.flag, self.name, self.folder = f"--{flag}={name}", name, Path(name).expanduser()
        self.is_local = self.folder.is_dir()
        self.title = self.folder.resolve().name if self.is_local else name  # With no path.

    def fault(self, text: str) -> UserError:
        return UserError(f"{self.flag} {text}.")

    def config(self) -> dict[str, Any]:
        return read_json(self._require("config.json"))

    def tokenizer(self, kind: str) -> dict[str, Any]:
        """Its tokenizer.json, without what would read "[SEP]" in a user's text as a marker."""
        path = self._find("tokenizer.json")
        settings = read_json(path) if path else json.loads(self._older_tokenizer(kind).to_str())
        return (
            settings
            | dict.fromkeys(("post_processor", "padding", "truncation"))
            | {"added_tokens": []}
        )

    def tensors(self) -> Weights:
        import ml_dtypes  # noqa: F401 - It teaches NumPy bfloat16.
        from safetensors import SafetensorError
        from safetensors.numpy import load_file

        log.info(f"Loading {self.name}.")
        if whole := self._find(WEIGHTS):
            paths = [whole]
        elif index := self._find(f"{WEIGHTS}.index.json"):
            paths = list(map(self._require, sorted(set(read_json(index)["weight_map"].values()))))
        else:
            raise self.fault(f"has no {WEIGHTS}: save it again with a recent `transformers`")
        try:
            tensors = {name: array for path in paths for name, array in load_file(path).items()}
        except SafetensorError:
            raise self.fault("has damaged weights: download or copy them again") from None
        return {name: array.astype(np.float32, copy=False) for name, array in tensors.items()}

    def _older_tokenizer(self, kind: str) -> Any:
        from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer

        if kind == "gpt2":
            return ByteLevelBPETokenizer(
                *(str(self._require(n)) for n in ("vocab.json", "merges.txt"))
            )
        pieces, settings = (
            self._require("vocab.txt"),
            read_json(self._require("tokenizer_config.json")),
        )
        return BertWordPieceTokenizer(
            str(pieces),
            lowercase=settings.get("do_lower_case", True),
            strip_accents=settings.get("strip_accents"),
            handle_chinese_chars=settings.get("tokenize_chinese_chars", True),
        )

    def _require(self, file: str) -> Path:
        if path := self._find(file):
            return path
        raise self.fault(f"has no {file}: give a model that is saved with its tokeniser")

    def _find(self, file: str) -> Path | None:
        if self.is_local:
            return self.folder / file if (self.folder / file).is_file() else None
        from huggingface_hub import errors, hf_hub_download

        try:
            with _without_retry_notices():
                return Path(hf_hub_download(self.name, file))
        except errors.LocalEntryNotFoundError as error:
            raise self._unavailable(error.__cause__ or error) from None
        except errors.EntryNotFoundError:
            return None
        except (errors.HFValidationError, errors.HTTPError) as error:
            raise self._unavailable(error) from None

    def _unavailable(self, error: BaseException) -> UserError:
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in (401, 403, 404) or isinstance(error, ValueError):
            return self.fault(
                "is neither a folder nor a model that the Hugging Face Hub gives you: check the "
                "name, and set HF_TOKEN for a private one"
            )
        return self.fault(
            "could not be fetched from the Hugging Face Hub: check the network, or give a folder "
            "with its files"
        )


@contextlib.contextmanager
def _without_retry_notices() -> Iterator[None]:
    logger = logging.getLogger("huggingface_hub")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)
