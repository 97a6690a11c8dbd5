"""From a run's sets of pairs to its stream of updates."""
