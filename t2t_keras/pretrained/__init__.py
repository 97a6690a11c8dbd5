"""BERT and GPT-2 checkpoints, as the config, pieces and weights of our own `Transformer`."""
