"""Prints 400 pairs of the built-in English-German corpus, as a TSV file with a header.

They stand in for a corpus of your own: python examples/pairs.py > pairs.tsv
"""

import sys

from t2t_keras.corpus.datasets.builtin import generate

sys.stdout.reconfigure(encoding="utf-8")
print("en", "de", sep="\t")
for english, german in generate()[:400]:
    print(english, german, sep="\t")
