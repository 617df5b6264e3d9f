"""One module for each screen. Its template has the same name."""
