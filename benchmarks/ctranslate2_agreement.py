"""How closely the CTranslate2 engine follows the TensorFlow one, greedily and with a beam."""

import argparse
import operator

import command

from t2t_keras.cli.console import import_tensorflow_quietly
from t2t_keras.evaluation.outputs import read_test_set, reading_for
from t2t_keras.evaluation.scores import bleu
from t2t_keras.pretrained.loading import open_model
from t2t_keras.storage.directions import with_direction
from t2t_keras.translation.translator import Translator

SIDES = {
    "tensorflow": {"engine": "tensorflow"},
    "ctranslate2, float32": {"engine": "ctranslate2", "quantization": "float32"},
    "ctranslate2, int8": {"engine": "ctranslate2", "quantization": "int8"},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model_dir", required=True, help="Any model but a CTranslate2 export.")
    parser.add_argument("--source_lang", default="")
    parser.add_argument("--target_lang", default="")
    parser.add_argument("--test_data", required=True, help="SOURCE_FILE,TARGET_FILE")
    parser.add_argument("--lines", type=command.positive, default=1000, help="The first so many.")
    flags = parser.parse_args()
    import_tensorflow_quietly()
    model = with_direction(open_model(flags.model_dir), flags.source_lang, flags.target_lang)
    pairs = read_test_set([flags.test_data], reading_for(model.info))[: flags.lines]
    sources, references = zip(*pairs, strict=True)

    rows = []
    for beam_size in (1, model.info.decoding.beam_size):
        outputs = {
            name: Translator(
                model.with_decoding(beam_size=beam_size, protect=False, **side)
            ).translate(sources)
            for name, side in SIDES.items()
        }
        for name, texts in outputs.items():
            equal = sum(map(operator.eq, texts, outputs["tensorflow"])) / len(texts)
            score = bleu(texts, [references], model.info.target_lang)
            rows.append([name, str(beam_size), f"{equal:.1%}", f"{score:.2f}"])
    command.print_table([f"{len(pairs):,} sentences", "beam", "same text", "BLEU"], rows)


if __name__ == "__main__":
    command.run(main)
