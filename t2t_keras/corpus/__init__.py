"""Files and data sets to pairs of text."""
