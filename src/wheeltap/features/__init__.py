"""Windows, and the features computed on them."""
