"""A CTranslate2 export of format 1 has its settings nowhere but in its model card."""

import html
import re
from pathlib import Path
from typing import Any

from t2t_keras.storage.exports import CARD
from t2t_keras.storage.formats import DamagedError, convert
from t2t_keras.storage.trained import ModelInfo

ROW = re.compile(r"^\| (.+?) \| (.*) \|$", re.MULTILINE)
STACK = re.compile(
    r"(?P<num_layers>\d+) layers, d_model (?P<d_model>\d+), d_ff (?P<d_ff>\d+), "
    r"(?P<num_heads>\d+) heads, (?P<norm>\w+)-norm, (?P<activation>\w+), "
    r"(?P<positions>\w+) positions, dropout (?P<dropout>\S+), (?P<vocab_size>[\d,]+) pieces"
)


def info_from_card(folder: Path) -> ModelInfo:
    try:
        text = html.unescape((folder / CARD).read_text(encoding="utf-8").replace("\\", ""))
        rows = {name: value.replace("Not stated", "") for name, value in ROW.findall(text)}
        max_length = int(rows["Longest part"].partition(" ")[0])
        stacks = {side: _stack(rows[side.title()], max_length) for side in ("encoder", "decoder")}
        flags = re.findall(r"--(\w+)=?(\S*)", rows["Decoding"])
    except (FileNotFoundError, KeyError, ValueError):
        raise DamagedError(folder / CARD) from None
    info = {
        "architecture": stacks | {"share_embeddings": False},
        "decoding": {name: value or True for name, value in flags},
        "max_length": max_length,
        "source_lang": rows.get("Source language", ""),
        "target_lang": rows.get("Target language", ""),
        "corpus": rows.get("Corpus", ""),
    }
    return convert(info, ModelInfo, folder / CARD)


def _stack(text: str, max_length: int) -> dict[str, Any]:
    if not (found := STACK.fullmatch(text)):
        raise ValueError(text)
    stack = {name: value.replace(",", "") for name, value in found.groupdict().items()}
    # The card leaves out the width of a head, which the engine reads from the weights.
    head = max(1, int(stack["d_model"]) // int(stack["num_heads"]))
    return stack | {"d_k": head, "d_v": head, "max_positions": max(512, max_length)}
