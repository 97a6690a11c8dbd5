"""A bare `transformers` script, which has the model in its cache and asks no server."""

import json
import sys
from pathlib import Path

import transformers

job = json.loads(sys.argv[1])
transformers.logging.disable_progress_bar()
tokenizer = transformers.AutoTokenizer.from_pretrained(job["name"], local_files_only=True)
model = transformers.AutoModelForSeq2SeqLM.from_pretrained(job["name"], local_files_only=True)

prefix = "".join(job["prefix"]).replace("▁", " ").strip()
lines = Path(job["text"]).read_text(encoding="utf-8").split("\n")[:-1]
texts = [f"{prefix} {line}".strip() for line in lines]
order = sorted(range(len(texts)), key=lambda row: len(tokenizer(texts[row]).input_ids))
translations = {}
for start in range(0, len(order), 32):
    rows = order[start : start + 32]
    inputs = tokenizer([texts[row] for row in rows], return_tensors="pt", padding=True)
    limit = inputs.input_ids.shape[1] + job["extra_length"]
    outputs = model.generate(
        **inputs, num_beams=job["beam_size"], max_new_tokens=limit, early_stopping=True
    )
    translations |= zip(
        rows, tokenizer.batch_decode(outputs, skip_special_tokens=True), strict=True
    )
for row in range(len(texts)):
    print(translations[row])
