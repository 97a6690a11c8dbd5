"""A sentence that comes again is translated once."""

from collections import OrderedDict
from collections.abc import Sequence

from t2t_keras.engines.engine import Engine
from t2t_keras.engines.sampling import SamplingEngine
from t2t_keras.text.splitting import Hypothesis, Ids

REMEMBERED = 5000  # Hypotheses, of the sentences last seen. So memory does not grow with the input.

Key = tuple[tuple[int, ...], tuple[int, ...]]  # A source and its opening.


class RememberingSearch:
    def __init__(self, engine: Engine, n_best: int) -> None:
        self.engine, self.n_best = engine, n_best
        self.known: OrderedDict[Key, list[Hypothesis]] = OrderedDict()

    def __call__(
        self, sources: Sequence[Ids], openings: Sequence[Ids] = ()
    ) -> list[list[Hypothesis]]:
        if isinstance(self.engine, SamplingEngine):  # Then it is drawn anew.
            return self.engine.search(sources, self.n_best, openings)
        pairs = zip(sources, openings or [[]] * len(sources), strict=True)
        keys, known = [(tuple(source), tuple(opening)) for source, opening in pairs], self.known
        if new := [key for key in dict.fromkeys(keys) if key not in known]:
            own = [list(opening) for _, opening in new] if openings else []
            searched = self.engine.search([list(source) for source, _ in new], self.n_best, own)
            known.update(zip(new, searched, strict=True))
        found = [known[key] for key in keys]
        for key in keys:
            known.move_to_end(key)
        while len(known) * self.n_best > REMEMBERED:
            known.popitem(last=False)
        return found
