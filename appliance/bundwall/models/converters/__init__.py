"""One module for each family of network, with `convert(source, target)`. None needs torch."""
