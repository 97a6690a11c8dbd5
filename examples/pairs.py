"""Prints 400 pairs of the built-in English-German corpus, with a tab between the two sides.

They stand in for a corpus of your own: python examples/pairs.py > pairs.tsv
"""

import sys

from t2t_keras.corpus.datasets.builtin import generate

sys.stdout.reconfigure(encoding="utf-8")
for english, german in generate()[:400]:
    print(english, german, sep="\t")
