"""The ready data sets that `--dataset` names."""
