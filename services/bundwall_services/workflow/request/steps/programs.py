"""Running a program or tests in the sandbox, and the workspace's files."""

import builtins
import re

from bundwall.errors import BundwallError, NotFound, NotReady
from bundwall.v1.evidence_pb2 import Evidence
from bundwall.v1.executor_pb2 import Execution, RunOutcome
from bundwall_services.workflow.count_words import counted
from bundwall_services.workflow.deliverables import Claim
from bundwall_services.workflow.request.planning.planner import workspace_names
from bundwall_services.workflow.request.state import WORDS
from bundwall_services.workflow.request.steps.work import OUTPUT, Work
from bundwall_services.workflow.tasks.runner import MOST_REPAIRS
from bundwall_services.workflow.tools.reading import plain_document

_PROGRAM, _PRINTED = "program.py", "printed.txt"
_MOST_SHOWN, _MOST_FILES = 2000, 20
_CACHE = re.compile(r"(?:__pycache__|\.pytest_cache)/")
_OFFICE = re.compile(r"(?i)\.(?:doc|xls|ppt)\w?$")


def executed(work: Work, execution: Execution) -> RunOutcome:
    outcome = work.services.gate.execute(execution)
    if outcome.status == "not_run":
        raise NotReady(outcome.reason, f"Nothing was run. {outcome.explanation}")
    return outcome


def run_code(work: Work) -> str:
    step = work.step
    outcome = _run_written(work) if step.by_model else _run_attached(work, "run_code", step.input)
    ended = (
        "ran to its end in the sandbox, which reaches nothing outside"
        if outcome.status == "ran_passed"
        else f"failed. {outcome.explanation}".strip(". ")
    )
    _report(work, outcome, f"{'The model-written program' if step.by_model else step.input} {ended}")
    printed = " ".join(outcome.stdout.split()) if outcome.status == "ran_passed" else ""
    program = "The model-written program" if step.by_model else "The program"
    return f"{program} printed: {printed}" if printed else f"{program} {ended}"


def run_tests(work: Work) -> str:
    outcome = _run_attached(work, "run_tests", "")
    counts = outcome.tests
    verdict = "The tests passed" if outcome.status == "ran_passed" else "The tests did not pass"
    told = f"{verdict}: {counts.passed} passed, {counts.failed} failed, {counted(counts.errors, 'error')}"
    _report(work, outcome, f"{told}. {outcome.explanation}".strip(". "))
    return told


def list_files(work: Work) -> str:
    paths = work.call("list_files", lambda: sorted(workspace(work)), {})
    work.find("Files", Claim(text=", ".join(paths) or "There are no files.", kind="calculated"))
    return counted(len(paths), "file")


def workspace(work: Work) -> dict[str, str]:
    """The attachments and what earlier steps wrote: the task's name for each, by its path."""
    names = (name for name in work.task.header.files if "/" in name and name != WORDS)
    return {name.partition("/")[2]: name for name in names}


def in_workspace(work: Work, path: str) -> str:
    if path not in workspace(work):
        raise NotFound("NO_SUCH_FILE", f"The workspace has no file {path}.")
    return workspace(work)[path]


def _run_attached(work: Work, tool: str, entry: str) -> RunOutcome:
    files = {path: work.content(name) for path, name in workspace(work).items()}
    return executed(work, Execution(tool=tool, entry=entry, files=files, task=work.task.header.id))


def _run_written(work: Work) -> RunOutcome:
    step, task = work.step, work.task
    files = {name: work.content(path) for name, path in workspace_names(task).items()}
    while True:
        files[_PROGRAM] = step.program.encode()
        outcome = executed(work, Execution(tool="run_code", entry=_PROGRAM, files=files, task=task.header.id))
        if not (fault := _fault(outcome)):
            work.give(OUTPUT + _PROGRAM, files[_PROGRAM])
            return outcome
        if step.repairs == MOST_REPAIRS:
            raise BundwallError(
                "REPAIRS_EXHAUSTED",
                f"The model's program still failed after {MOST_REPAIRS} repairs. {fault}",
                "Say more exactly what it must do, or attach a program of your own.",
            )
        step.repairs += 1
        task.tell("note", f"{fault} Repair {step.repairs} of {MOST_REPAIRS}.")
        work.services.planner.write_program(task, step, fault)


def _fault(outcome: RunOutcome) -> str:
    """From a closed set of words, since whatever a program prints may come from a document."""
    if outcome.status == "ran_passed":
        return "" if outcome.stdout.strip() or outcome.files else "The program printed nothing."
    if outcome.status != "ran_failed":
        return "The program took too much time or memory."
    errors = [name for name in re.findall(r"(?m)^(\w+Error)\b", outcome.stderr) if hasattr(builtins, name)]
    lines = re.findall(rf'{_PROGRAM}", line (\d{{1,3}})\b', outcome.stderr)
    where = f" on line {lines[-1]}" if lines else ""
    return f"The program raised {errors[-1] if errors else 'an error'}{where}."


def _report(work: Work, outcome: RunOutcome, told: str) -> None:
    printed = "\n".join(filter(None, [outcome.stdout.rstrip(), outcome.stderr.rstrip()]))
    work.give(OUTPUT + _PRINTED, printed.encode())
    work.keep_pages(document := plain_document(_PRINTED, printed))
    shown = printed[:_MOST_SHOWN]
    place = Evidence(document=_PRINTED, sha256=document.sha256, page=1, quote=shown[:300])
    text = f"{told}. It printed:\n{shown}" if printed else f"{told}."
    by_model = work.step.by_model
    finding = work.find(
        "Program", Claim(text=text, kind="model_written" if by_model else "read", evidence=[place])
    )
    finding.file = OUTPUT + _PROGRAM if by_model else ""
    if len(printed) > _MOST_SHOWN or outcome.output_cut:
        work.warn(f"It printed more than is shown. See {OUTPUT}{_PRINTED}.")
    # An Office file is released only through the write tools, which policy holds for approval.
    kept = [path for path in sorted(outcome.files) if not _OFFICE.search(path) and not _CACHE.search(path)]
    for path in (path for path in kept[:_MOST_FILES] if path not in (_PROGRAM, _PRINTED)):
        work.give(OUTPUT + path, outcome.files[path])
        work.find("Program", Claim(text=f"It wrote {path}.", kind="calculated")).file = OUTPUT + path
    if any(map(_OFFICE.search, outcome.files)) or len(kept) > _MOST_FILES:
        work.warn(
            f"Office files that a program writes, and files after the first {_MOST_FILES}, are not kept."
        )
