"""From batches to a trained, scored and exported model."""
