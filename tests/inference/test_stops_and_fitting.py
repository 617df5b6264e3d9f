from hypothesis import given, settings
from hypothesis import strategies as st

from bundwall_services.inference.engine import Completion, Message, Prompt, whole
from bundwall_services.inference.fitting import fit
from bundwall_services.inference.stops import until_stop

quick = settings(derandomize=True, deadline=None, max_examples=150)


@quick
@given(st.lists(st.text("ab\n", max_size=4)), st.lists(st.text("ab\n", min_size=1, max_size=4), max_size=3))
def test_a_reply_ends_at_its_first_stop_however_it_is_split(texts, stops):
    text = "".join(texts)
    expected = text
    for end in range(len(text) + 1):
        if lengths := [len(stop) for stop in stops if text[:end].endswith(stop)]:
            expected = text[: end - max(lengths)]
            break
    assert whole(until_stop(map(Completion, texts), stops)).text == expected


def characters(prompt):
    return sum(len(message.content) for message in prompt.messages)


@quick
@given(st.lists(st.tuples(st.integers(1, 9), st.integers(0, 3)), min_size=1, max_size=8), st.integers(1, 50))
def test_fitting_leaves_out_the_highest_ranks_and_no_more_than_it_must(sized, context):
    messages, ranks = [Message("user", "x" * size) for size, _ in sized], [rank for _, rank in sized]
    fitted, left_out = fit(Prompt(messages, 1), ranks, context, characters)
    kept = [at for at in range(len(messages)) if at not in left_out]
    assert kept and fitted.messages == [messages[at] for at in kept]
    assert characters(fitted) < context or len(kept) == 1 or not any(ranks[at] for at in kept)
    if left_out:
        rank, last = min((ranks[at], at) for at in left_out)
        assert rank > 0 and rank >= max(ranks[at] for at in kept)
        assert characters(fitted) + sized[last][0] >= context
