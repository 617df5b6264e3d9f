"""The numbers that people spell out, and a count with its noun."""

_UNDER_TWENTY = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: number for number, word in enumerate(_UNDER_TWENTY.split())}
NUMBER_WORDS |= {word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)}
# Those that a request or a question may give in words.
COUNTS = {word: number for word, number in NUMBER_WORDS.items() if 1 <= number <= 12}


def counted(count: float, noun: str) -> str:
    shown = f"{count:,}" if isinstance(count, int) else f"{count:g}"
    return f"{shown} {noun}{'s' * (count != 1)}"
