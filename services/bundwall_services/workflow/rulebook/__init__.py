"""The plant's limits, each tied to the clause that states it."""
