"""Other people's checkpoints, as the config, pieces and weights of our own `Transformer`."""
