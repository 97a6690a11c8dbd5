"""Run by another Python, which has `transformers`.

translate MODEL PREFIX TEXTS.json EXTRA_LENGTH OUT.npz, or marian TOKENISER_FOLDER OUT_FOLDER
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
import transformers

LOGITS = 4  # For so many places of each sentence, spread over it, as all would fill the disk.


def translate(name, prefix, texts, extra_length, out):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name, dtype="float32").eval()
    arrays, framing = {}, len(tokenizer(prefix).input_ids)
    for number, text in enumerate(json.loads(Path(texts).read_text())):
        source = tokenizer(prefix + text, return_tensors="pt").input_ids
        limit = source.shape[1] - framing + int(extra_length)
        search = {"num_beams": 1, "max_new_tokens": limit, "forced_eos_token_id": None}
        with torch.no_grad():
            target = model.generate(source, **search)
            logits = model(source, decoder_input_ids=target).logits[0]
        places = np.linspace(0, len(logits) - 1, LOGITS).astype(int)
        plain = {"skip_special_tokens": True, "clean_up_tokenization_spaces": False}
        text = tokenizer.decode(target[0], **plain).strip()
        values = {"source": source[0], "target": target[0], "logits": logits[places]}
        values |= {"places": places, "text": text}
        arrays |= {f"{key}{number}": np.asarray(value) for key, value in values.items()}
    np.savez(out, **arrays)


def marian(real, out):
    """Small and random, with a real tokeniser and config."""
    torch.manual_seed(0)
    config = transformers.AutoConfig.from_pretrained(real)
    config.update({"d_model": 64, "activation_function": "swish", "init_std": 0.2})
    for side in ("encoder", "decoder"):
        config.update({f"{side}_layers": 2, f"{side}_ffn_dim": 96, f"{side}_attention_heads": 4})
    model = transformers.MarianMTModel(config)
    for name, weight in [*model.named_parameters(), *model.named_buffers()]:
        if "bias" in name or "norm" in name:
            weight.data += 0.2 * torch.randn_like(weight)
    model.half().save_pretrained(out, max_shard_size="1MB")
    transformers.AutoTokenizer.from_pretrained(real).save_pretrained(out)


globals()[sys.argv[1]](*sys.argv[2:])
