"""Reading a P&ID: from pixels, vector geometry or DEXPI XML to a graph."""
