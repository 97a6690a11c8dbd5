"""What runs a model, from ids to ids."""
