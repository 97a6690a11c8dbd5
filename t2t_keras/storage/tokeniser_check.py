"""Whether a folder's tokeniser is its model's. Another one gives gibberish, and seldom an error."""

from pathlib import Path

import msgspec

from t2t_keras.base.errors import UserError
from t2t_keras.storage.exports import GRAPH
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.vocabulary.sentence_pieces import SentencePieces
from t2t_keras.vocabulary.vocabulary import Vocabulary


def require_own_tokeniser(trained: TrainedModel, folder: str | Path) -> None:
    """Both kinds of export keep a second copy of the pieces beside the weights."""
    architecture = trained.info.architecture
    stacks = {"source": architecture.encoder, "target": architecture.decoder}
    for (side, stack), vocabulary in zip(stacks.items(), trained.vocabularies, strict=True):
        if vocabulary.size != stack.vocab_size:
            cause = f"it has {vocabulary.size:,} tokens, and the model {stack.vocab_size:,}"
        elif not _was_exported_with(trained, side, vocabulary):
            cause = "it has other tokens than the model was exported with"
        else:
            continue
        raise UserError(
            f"The tokeniser in {folder} is not its model's, as {cause}: put the right one back, "
            "or export the model again."
        )


def _was_exported_with(trained: TrainedModel, side: str, vocabulary: Vocabulary) -> bool:
    pieces = vocabulary.pieces
    if trained.export:
        graph = (trained.export / GRAPH).read_bytes()  # Parsing it would take TensorFlow.
        if isinstance(vocabulary, SentencePieces):
            return vocabulary.model in graph
        has_list = f"{side}_pieces".encode() in graph  # The attention signature's.
        return not has_list or b"".join(map(_as_in_a_tensor, pieces)) in graph
    if trained.ctranslate2:
        files = (trained.ctranslate2 / f"{name}_vocabulary.json" for name in ("shared", side))
        return pieces in (msgspec.json.decode(x.read_bytes()) for x in files if x.exists())
    return True


def _as_in_a_tensor(piece: str) -> bytes:
    """A TensorProto's `string_val`: the field's tag, the length as a varint, and the text."""
    text = piece.encode()
    high, low = divmod(len(text), 128)
    return bytes([0x42, 128 + low, high] if high else [0x42, low]) + text
