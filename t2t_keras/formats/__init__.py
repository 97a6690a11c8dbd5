"""One module a file format, which reads its pairs and writes translations back."""
