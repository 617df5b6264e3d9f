import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bundwall_services.workflow.code.rewrite import Rewrite
from bundwall_services.workflow.code.source import lines_of, splice
from bundwall_services.workflow.code.state import Target
from bundwall_services.workflow.code.weakening import weakenings
from tests.code.repositories import TESTS, WALL


def rewrite(name, source=WALL, kind="function", request="Mend it"):
    target = Target(path="wall.py", name=name, kind=kind, action="change", why="")
    return Rewrite(target, {"wall.py": source.encode()}, request)


def test_only_the_definition_is_taken_from_a_reply():
    reply = "\n    return first - last\n\ndef rate(): pass\n\nimport os\nThis mends it."
    assert rewrite("loss").opening.endswith('"""Millimetres lost."""')
    assert rewrite("loss").written(reply, False).decode() == WALL.replace("last - first", "first - last")


@pytest.mark.parametrize("style", [("\n", "\r\n"), ("    ", "\t"), ('"""Wall', '\ufeff"""Wall')])
def test_a_method_keeps_its_files_style(style):
    written = rewrite("Pipe.is_thin", WALL.replace(*style)).written(
        "\n        return self.wall <= LIMIT", False
    )
    assert written.decode() == WALL.replace("wall < ", "wall <= ").replace(*style)


def test_forgotten_imports_and_needed_helpers_are_added():
    reply = "\n    return math.floor(half(reduce(max, [first, last])))\n\ndef half(x):\n    return x / 2\n"
    written = rewrite("loss").written(reply, False).decode()
    assert written.startswith('"""Wall loss."""\n\nimport math\nfrom functools import reduce\n\nLIMIT')
    assert "\n\n\ndef half(x):\n    return x / 2\n\n\ndef rate" in written


@pytest.mark.parametrize(
    ("reply", "cut"), [("\n    x = 1", True), ("\n    return (", False), ("\n    pass", False)]
)
def test_an_unfinished_reply_is_no_change(reply, cut):
    assert rewrite("loss").written(reply, cut) is None


def test_constants_new_methods_and_new_parameters():
    assert b"\nLIMIT = 6\n" in rewrite("LIMIT", kind="constant").written(" 6\nprint(LIMIT)", False)
    margin = rewrite("Pipe.margin", request="Add a method margin(limit)")
    assert b"LIMIT\n\n    def margin(self, limit):\n        return 1\n\n\n" in margin.written(
        "\n        return 1", False
    )
    wider = rewrite("loss", request="Add a parameter").written("first, last, k=1):\n    return k", False)
    assert b'def loss(first, last, k=1):\n    """Millimetres lost."""\n    return k\n' in wider


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.sampled_from([b"a\n", b"b\r\n", b"\n", b"c\x0cd\n"]), min_size=1), st.booleans(), st.data()
)
def test_putting_lines_back_changes_no_byte(lines, unended, data):
    content = b"".join(lines) + b"end" * unended
    first = data.draw(st.integers(1, len(lines)))
    assert splice(content, first, len(lines) + unended, lines_of(content)[first - 1 :]) == content


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("== 0.5", ">= 0"),
        ("== 0.5", "== 0.5 or True"),
        ("    assert Pipe(4).is_thin()", "    Pipe(4).is_thin()"),
        ("def test_tag", "def tag"),
        ("def test_tag", "@pytest.mark.xfail\ndef test_tag"),
        ("def test_tag():", "def test_tag():\n    return"),
        ("def test_tag():\n", "def test_tag():\n  if False:\n"),
        ("def test_rate", "pytestmark = marks\ndef test_rate"),
        ("def test_rate", "def rate(*a): return 0.5\ndef test_rate"),
        ('"P-1"\n', '"P-1"\ndef test_rate(): assert True\n'),
    ],
)
def test_a_weakened_test_is_flagged(old, new):
    assert list(weakenings("tests/test_wall.py", TESTS.encode(), TESTS.replace(old, new).encode()))


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("conftest.py", "collect_ignore = ['tests']"),
        ("pytest.ini", "[pytest]\naddopts = -k nothing"),
        ("wall.py", "if 'PYTEST_CURRENT_TEST' in os.environ: x = 1"),
        ("tests/expected.json", "[1]"),
    ],
)
def test_tricks_outside_the_tests_are_flagged(path, text):
    assert list(weakenings(path, b"x = 0\n", text.encode()))


def test_more_checks_are_no_weakening():
    more = (
        "import math\n" + TESTS + "    assert format_tag('') == ''\n\n\ndef test_new():\n    assert math.pi\n"
    )
    assert not list(weakenings("tests/test_wall.py", TESTS.encode(), more.encode()))
