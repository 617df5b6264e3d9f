"""Scripts that train the models which the product carries."""
