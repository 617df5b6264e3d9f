"""The append-only Merkle log, which alone holds the signing key."""
