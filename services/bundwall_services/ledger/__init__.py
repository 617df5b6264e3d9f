"""The append-only Merkle log and its signed checkpoints."""
