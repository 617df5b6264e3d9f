"""vLLM on NVIDIA cards: its pinned version, the profiles, their weights and its command line."""
