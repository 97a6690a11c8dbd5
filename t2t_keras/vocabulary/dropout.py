"""BPE-dropout (Provilkov et al. 2020): other pieces for the same text, by leaving merges out.

SentencePiece can sample too, but with one seed it gives other pieces in each process.
"""

import numpy as np

from t2t_keras.text.cleaning import WORD_START
from t2t_keras.vocabulary.sentence_pieces import SentencePieces

GONE = -1  # In the place of a symbol that has become part of the one before it.


class BpeDropout:
    """The paper's algorithm 1, on all words at once.

    A word starts as characters. Each round drops every possible merge with probability `rate`, and
    makes the earliest learned of the rest. A word is finished when none is left.
    """

    def __init__(self, vocabulary: SentencePieces, rate: float) -> None:
        self.rate, self.size = rate, vocabulary.size
        self.no_merge = vocabulary.size  # A piece's id is the rank of its merge, so this is last.
        ids = vocabulary.text_pieces()
        self.word_start = ids[WORD_START]
        spellings = [
            [ids[character] for character in piece] if piece in ids else [number]
            for number, piece in enumerate(vocabulary.pieces)
        ]
        self.characters = np.concatenate(spellings)
        self.lengths = np.array([len(spelling) for spelling in spellings])
        self.starts = self.lengths.cumsum() - self.lengths
        merges = {
            ids[piece[:cut]] * self.size + ids[piece[cut:]]: number
            for piece, number in ids.items()
            for cut in range(1, len(piece))
            if piece[:cut] in ids and piece[cut:] in ids
        }
        merges[self.size**2] = self.no_merge  # So that every search ends at an entry.
        self.pairs, self.merged = np.array(sorted(merges.items())).T.copy()

    def __call__(self, ids: np.ndarray, random: np.random.RandomState) -> np.ndarray:
        """`ids` are whole sentences, one after another. Markers and bytes stay as they are."""
        result = self.characters[ranges(self.starts[ids], self.lengths[ids])]
        # These four hold the unfinished words. No merge spans two words, so they can be adjacent.
        symbols, places = result.copy(), np.arange(len(result))
        merges = self._merge(symbols, np.roll(symbols, -1))
        word_starts = np.flatnonzero((symbols == self.word_start) | (places == 0))
        lengths = np.diff(word_starts, append=len(symbols))
        while count := len(symbols):
            offered = np.where(random.random_sample(count) < self.rate, self.no_merge, merges)
            # One number for a merge and its place, so that the leftmost of equal merges wins.
            ranked = offered * count + np.arange(count)
            best = np.minimum.reduceat(ranked, lengths.cumsum() - lengths)
            goes_on = best < self.no_merge * count
            at = best[goes_on] % count
            result[places[at]] = symbols[at] = merges[at]
            result[places[at + 1]] = GONE
            merges[at - 1] = self._merge(symbols[at - 1], symbols[at])
            merges[at] = self._merge(symbols[at], symbols.take(at + 2, mode="wrap"))
            stays = np.repeat(goes_on, lengths)
            stays[at + 1] = False
            symbols, places, merges = symbols[stays], places[stays], merges[stays]
            lengths = lengths[goes_on] - 1
        return result[result != GONE]

    def _merge(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """The piece that each two make together, or `no_merge`."""
        pairs = left * self.size + right
        found = np.searchsorted(self.pairs, pairs)
        return np.where(self.pairs[found] == pairs, self.merged[found], self.no_merge)


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Starts [10, 20] and lengths [2, 3] give [10, 11, 20, 21, 22]."""
    return np.arange(lengths.sum()) + np.repeat(starts - (lengths.cumsum() - lengths), lengths)
