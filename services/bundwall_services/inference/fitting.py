"""Fits a prompt to a model's context, by leaving out as few messages as will do."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace

from bundwall_services.inference.engine import Prompt


def fit(
    prompt: Prompt, drop_ranks: Sequence[int], context_tokens: int, count_tokens: Callable[[Prompt], int]
) -> tuple[Prompt, list[int]]:
    """With the positions left out: the highest rank first, and within a rank the last.

    If even the rest is too long, it is returned for the engine to refuse.
    """
    ranked = sorted(((rank, at) for at, rank in enumerate(drop_ranks) if rank > 0), reverse=True)
    order = [at for _, at in ranked][: len(drop_ranks) - 1]  # One message always stays.

    def without(count: int) -> Prompt:
        gone = set(order[:count])
        return replace(prompt, messages=[each for at, each in enumerate(prompt.messages) if at not in gone])

    def fits(count: int) -> bool:
        return count_tokens(without(count)) + prompt.max_tokens <= context_tokens

    if not order or fits(0):
        return prompt, []
    count = bisect_left(range(len(order)), True, lo=1, key=fits)
    return without(count), sorted(order[:count])
