"""What the routes under /v1 promise, whichever engine answers them."""

# A text is cut here, so that one request cannot hold a server for long.
MAX_TEXT_BYTES = 65_536
MAX_TEXT_PIECES = 4096
NAMES = ("serving_default", "greedy", "n_best", "attention")
NO_SCORE = -1e9  # Of an empty place in an n-best list. JSON has no infinity.
