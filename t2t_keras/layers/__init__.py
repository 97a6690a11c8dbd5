"""The Keras layers that the Transformer is made of."""
