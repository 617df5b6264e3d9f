"""Each target on its seeds and on what fuzzing once found; and, in `make soak`, under atheris."""

import subprocess
import sys
from pathlib import Path

import pytest

from bundwall.errors import InvalidInput
from bundwall_services.intake.reading import read_document
from bundwall_services.workflow.rulebook.model import parse_rulebook
from bundwall_services.workflow.rulebook.quantities import quantities
from tests.fuzz.targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_the_seeds_are_no_faults(name):
    seeds = list(TARGETS[name].seeds())
    assert seeds
    for seed in seeds:
        TARGETS[name](seed)


def test_a_rulebook_nested_past_the_stack_is_refused():
    with pytest.raises(InvalidInput, match="nested too deep"):
        parse_rulebook(b"sample = " + b"[" * 2000)


@pytest.mark.parametrize(
    "sender",
    ["A <q@", "(" * 2000, f"a@b\nDate: 3 Mar 2026 10:00 +{'9' * 30}"],
    ids=["cut short", "nested", "date"],
)
def test_a_malformed_header_does_not_cost_the_email(sender):
    mail = f"From: {sender}\nMIME-Version: 1.0\n\nThe wall is 7.1 mm.\n"
    assert "The wall is 7.1 mm." in str(read_document("mail", mail.encode()))


def test_a_number_word_in_turkish_capitals_keeps_its_value():
    found = quantities("FİVE YEARS, ONE İN FİVE, A FİFTH")
    assert [each.value for each in found] == [5, 0.2, 0.2]


@pytest.mark.soak
@pytest.mark.parametrize("name", TARGETS)
def test_fuzzing_finds_nothing(name, tmp_path):
    command = [sys.executable, "-m", "tests.fuzz.run", name, "-seed=1", f"-artifact_prefix={tmp_path}/"]
    done = subprocess.run(
        command, cwd=Path(__file__).parents[2], capture_output=True, text=True, errors="replace"
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-2000:]
    assert f"Done {TARGETS[name].runs} runs" in done.stderr
