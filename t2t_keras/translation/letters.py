"""From a model's ids to text, with the letters that it meant and could not write."""

from t2t_keras.engines.engine import Engine
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.text.letters import GAP, MOST_GAPS, letters_for
from t2t_keras.text.splitting import Ids


def written_out(
    trained: TrainedModel, engine: Engine, source: Ids, output: Ids, language: str
) -> tuple[str, bool]:
    """And whether something is missing, as no letter fits its place."""
    target = trained.vocabularies.target
    if target.unknown_id not in output:
        return target.decode(output), False
    text = target.decode_with_gaps(output, GAP)
    is_missing = text.count(GAP) > MOST_GAPS
    for _ in range(min(text.count(GAP), MOST_GAPS)):
        letters = letters_for(text, language)
        if len(letters) > 1:
            twins = target.encode(text.replace(GAP, each.twin, 1) for each in letters)
            framed = trained.vocabularies.source.framed(source[: trained.room])
            scores = engine.score([(framed, target.framed(ids)) for ids in twins])
            letters = [letters[scores.index(max(scores))]]
        is_missing |= not letters
        text = text.replace(GAP, letters[0].letter if letters else "", 1)
    return " ".join(text.replace(GAP, "").split()), is_missing
