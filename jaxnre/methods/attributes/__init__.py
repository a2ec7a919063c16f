"""Methods that join structure and features without a neural network."""
