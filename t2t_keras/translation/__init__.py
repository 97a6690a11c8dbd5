"""Text to text: candidates, repairs, terms and memories."""
