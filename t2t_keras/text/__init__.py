"""What surrounds any model: text on its way to ids, and back."""
