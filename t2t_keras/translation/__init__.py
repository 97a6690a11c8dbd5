"""`Translator`, which handles text, and the engines that it gives ids to."""
