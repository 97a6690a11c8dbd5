"""How closely a model's CTranslate2 exports follow it. Greedily, as the beam searches differ."""

import argparse
import operator
import tempfile
from collections import Counter
from pathlib import Path

import command
import sentencepiece

from t2t_keras.cli.console import import_tensorflow_quietly
from t2t_keras.config import ReadConfig
from t2t_keras.corpus.reading import read_pairs
from t2t_keras.data.vocabulary import clean
from t2t_keras.errors import UserError
from t2t_keras.evaluation.scores import bleu
from t2t_keras.loading import load_trained_model
from t2t_keras.serving.ctranslate2 import QUANTIZATIONS, export_ctranslate2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model_dir", required=True, help="A run or a SavedModel export.")
    parser.add_argument("--test_data", required=True, help="SOURCE_FILE,TARGET_FILE")
    flags = parser.parse_args()

    import_tensorflow_quietly()
    from t2t_keras.translation.translator import Translator

    model = load_trained_model(flags.model_dir).with_decoding(beam_size=1)
    languages = ReadConfig(source_lang=model.info.source_lang, target_lang=model.info.target_lang)
    pairs = list(read_pairs([flags.test_data], languages, Counter()))
    if not pairs:
        raise UserError(f"{flags.test_data} holds no pairs: give another --test_data.")
    sources, references = zip(*pairs, strict=True)

    outputs = {}
    with tempfile.TemporaryDirectory() as folder:
        for quantization in QUANTIZATIONS:
            export = export_ctranslate2(model, Path(folder), quantization)
            outputs[f"CTranslate2 {quantization}"] = translate_greedily(
                export, sources, model.info.decoding.extra_length
            )
    ours = Translator(model).translate(sources)

    print(f"Greedy translations of {len(pairs):,} sentences.\n")
    command.print_table(
        ["engine", "equal to ours", "BLEU"],
        [
            [
                name,
                f"{sum(map(operator.eq, texts, ours)) / len(ours):.1%}",
                f"{bleu(texts, [references], model.info.target_lang):.2f}",
            ]
            for name, texts in ({"t2t-keras": ours} | outputs).items()
        ],
    )


def translate_greedily(folder: Path, texts: tuple[str, ...], extra_length: int) -> list[str]:
    """With nothing but the folder. One sentence at a time, so that each has our length limit."""
    import ctranslate2

    files = sorted(folder.glob("*sentencepiece.model"))  # One, or source and target.
    source, target = (sentencepiece.SentencePieceProcessor(str(files[i])) for i in (0, -1))
    translator = ctranslate2.Translator(str(folder))
    translations = []
    for pieces in source.encode(list(texts), out_type=str):
        limit = len(pieces) + extra_length
        (result,) = translator.translate_batch([pieces], beam_size=1, max_decoding_length=limit)
        translations.append(clean(target.decode(result.hypotheses[0])))
    return translations


if __name__ == "__main__":
    command.run(main)
