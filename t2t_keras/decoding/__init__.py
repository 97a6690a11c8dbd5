"""Search in TensorFlow, from ids to ids."""
