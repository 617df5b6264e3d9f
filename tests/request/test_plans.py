"""What becomes of a model's bad plans, formulas and programs."""

import pytest

from bundwall.client import Upload
from bundwall.errors import InvalidInput, TimedOut
from bundwall.v1.executor_pb2 import RunOutcome
from bundwall_services.policy.tools import JOBS
from bundwall_services.workflow.request.planning.plan import TOOLS, check_plan
from bundwall_services.workflow.request.planning.prompts import OFFERED
from bundwall_services.workflow.request.state import PlanStep
from tests.request.rig import plan, purpose


def test_every_tool_that_policy_allows_can_be_planned():
    assert set(JOBS["request"]) <= set(OFFERED) <= set(TOOLS)


@pytest.mark.parametrize(
    "steps",
    [
        [],
        [PlanStep(tool="search", input=str(number)) for number in range(17)],
        [PlanStep(tool="write_docx", needs=[0])],
        [PlanStep(tool="search", input="x"), PlanStep(tool="summarise", needs=[0])],
        [PlanStep(tool="read", input="x"), PlanStep(tool="compare", needs=[0])],
        [PlanStep(tool="read", input="x")],
    ],
)
def test_an_unsound_plan_is_refused(steps):
    with pytest.raises(InvalidInput, match="No sound plan"):
        check_plan(steps)


@pytest.mark.parametrize(
    ("reply", "reason", "tries"),
    [
        ("Certainly! First,", "BAD_PLAN", 4),
        (plan("send_mail: Bob"), "UNKNOWN_TOOL", 4),
        (plan("search: gaskets", "write_file: ../notes.txt"), "BAD_PLAN", 4),
        (plan("search: what nobody asked"), "BAD_PLAN", 4),
        (plan("write_file: notes.txt"), "BAD_PLAN", 4),
        (plan(), "NO_TOOL_FITS", 1),
    ],
)
def test_a_bad_plan_ends_the_task_before_any_tool(rig, reply, reason, tries):
    rig.model = lambda asked: reply
    task = rig.run("Collect what there is on gaskets in notes.txt")
    assert (task.state, task.error.reason, rig.tools, len(rig.prompts)) == ("failed", reason, [], tries)


def test_a_plan_with_workspace_files(rig):
    rig.model = lambda asked: plan("search: composite wraps", "write_file: a.txt", "read_file: a.txt")
    task = rig.run("Collect the clauses on composite wraps in a.txt")
    assert rig.tools == ["search", "write_file", "read_file"] and "output/a.txt" in task.files
    steps = [(step.risk, list(step.needs), step.state) for step in task.request.plan]
    assert steps == [("low", [], "done"), ("medium", [1], "done"), ("low", [], "done")]
    assert task.request.planned_by == task.models["plan"].name == "stand-in"
    assert {claim.evidence[0].document for claim in task.request.claims if "120 °C" in claim.text} == {
        "TBR-MNT-201_rev1_repairs_and_approvals.md",
        "a.txt",
    }


def test_no_figure_of_a_models_own_gets_into_a_sum(rig):
    replies = iter(["8", "a / b + 0.5", "a * b", "a / b"])
    rig.model = lambda asked: next(replies)
    task = rig.run("How long to empty 120 m3 at 15 m3/h?")
    assert task.headline == "Unchecked, by a model's formula: (120 m3) / (15 m3/h) = 8 h"
    assert [claim.kind for claim in task.request.claims] == ["model_written"]


def test_a_program_is_repaired_at_most_three_times(rig):
    rig.model = lambda asked: "print(1 / 0)"
    task = rig.run("Write a script that prints a number")
    assert (task.error.reason, rig.tools) == ("REPAIRS_EXHAUSTED", ["run_code"] * 4)
    assert [step.state for step in task.request.plan] == ["failed"]


def test_a_missing_sandbox_is_named(rig, monkeypatch):
    missing = RunOutcome(status="not_run", reason="NO_BUBBLEWRAP")
    monkeypatch.setitem(rig.taps, "Execute", lambda real, asked, timeout: missing)
    assert rig.run("Run this", [Upload("a.py", b"print(1)")]).error.reason == "NO_BUBBLEWRAP"


@pytest.mark.parametrize(("rpc", "reason"), [("Generate", "MODEL_TIMED_OUT"), ("Read", "TOOL_TIMED_OUT")])
def test_a_time_limit_is_named(rig, monkeypatch, rpc, reason):
    def slow(real, asked, timeout):
        raise TimedOut("TIMED_OUT", "No answer.")

    rig.model = lambda asked: {"plan": plan("read: 1", "quote")}[purpose(asked)]
    monkeypatch.setitem(rig.taps, rpc, slow)
    assert rig.run("Go through it", [Upload("a.txt", b"Hello.")]).error.reason == reason


def test_tests_pass_only_if_they_ran_and_passed(rig):
    task = rig.run(
        "Run the tests", [Upload("test_a.py", b"def test_a():\n    print('1 passed')\n    assert 0\n")]
    )
    assert task.headline == "The tests did not pass: 0 passed, 1 failed, 0 errors"
