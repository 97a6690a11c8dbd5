"""The files of a run and of an export."""
