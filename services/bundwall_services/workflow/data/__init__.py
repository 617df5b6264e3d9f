"""Tables of plant data: loading/ reads files, asking/ reads questions, and analyst.py answers them."""
