"""The counts that people spell out in a request or a question."""

_SPELLED = "one two three four five six seven eight nine ten eleven twelve"
COUNTS = {word: count for count, word in enumerate(_SPELLED.split(), 1)}
