"""A bare CTranslate2 script: its defaults, with all cores."""

import json
import os
import sys
from pathlib import Path

import ctranslate2
import sentencepiece

job = json.loads(sys.argv[1])
folder = Path(job["folder"])
files = sorted(folder.glob("*.spm")) or sorted(folder.glob("*sentencepiece.model"))
source, target = (sentencepiece.SentencePieceProcessor(str(files[side])) for side in (0, -1))
translator = ctranslate2.Translator(str(folder), intra_threads=os.cpu_count())

lines = Path(job["text"]).read_text(encoding="utf-8").split("\n")[:-1]
pieces = [job["prefix"] + each for each in source.encode(lines, out_type=str)]
for result in translator.translate_batch(pieces, beam_size=job["beam_size"], max_batch_size=32):
    print(target.decode(result.hypotheses[0]))
