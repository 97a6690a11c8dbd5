"""A file to segments, and their translations back into the same file. One module a format."""
