"""Every setting and its default. The defaults are the paper's base model."""
