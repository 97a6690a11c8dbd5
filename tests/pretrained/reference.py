"""Run by another Python, which has `transformers`: NAME TEXTS.json OUT.npz"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer

name, texts, out = sys.argv[1:]
is_gpt2 = "gpt2" in name
tokenizer = AutoTokenizer.from_pretrained(name)
# In float32 its own rounding moves GPT-2's logits by half of what the tests allow.
model = (AutoModelForCausalLM if is_gpt2 else AutoModel).from_pretrained(name).double().eval()
arrays = {}
for number, text in enumerate(json.loads(Path(texts).read_text())):
    ids = [tokenizer.bos_token_id] * is_gpt2 + tokenizer(text).input_ids
    with torch.no_grad():
        arrays |= {f"ids{number}": ids, f"out{number}": model(torch.tensor([ids]))[0][0].numpy()}
np.savez(out, **arrays)
