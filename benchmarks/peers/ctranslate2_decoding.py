"""CTranslate2 in float32, from text to text, with the same weights as our SavedModel."""

from collections.abc import Iterator

import ctranslate2
import sentencepiece
from text_rounds import translate_forever
from worker import Job, cores, serve


def passes(job: Job) -> Iterator[int]:
    translator = ctranslate2.Translator(
        job["folder"], compute_type="float32", intra_threads=cores()
    )
    source = sentencepiece.SentencePieceProcessor(job["source_vocabulary"])
    target = sentencepiece.SentencePieceProcessor(job["target_vocabulary"])

    def translate(texts: list[str]) -> list[str]:
        # One text at a time, because for a list SentencePiece starts threads.
        pieces = [source.encode(text, out_type=str) for text in texts]
        limit = max(map(len, pieces)) + job["extra_length"]
        results = translator.translate_batch(
            pieces,
            beam_size=job["beam_size"],
            min_decoding_length=job["fixed_steps"] or 1,
            max_decoding_length=job["fixed_steps"] or limit,
        )
        return [target.decode(result.hypotheses[0]) for result in results]

    return translate_forever(translate, job)


if __name__ == "__main__":
    serve(passes)
