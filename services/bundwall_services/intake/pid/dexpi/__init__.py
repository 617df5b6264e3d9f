"""DEXPI P&IDs in Proteus XML, which state their graph outright."""
