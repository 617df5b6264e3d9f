"""The model plans what no fixed plan covers. It sees the user's words, and only the kinds of the files."""

import json
import re
from collections.abc import Callable, Sequence
from pathlib import PurePath
from string import ascii_lowercase
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from bundwall.errors import InvalidInput, TimedOut
from bundwall.stems import stems
from bundwall.v1.inference_pb2 import ChatMessage, GenerateRequest, Routing
from bundwall.v1.inference_pb2_grpc import InferenceStub
from bundwall_services.workflow.code.source import parse
from bundwall_services.workflow.request.planning import prompts
from bundwall_services.workflow.request.planning.conversions import respelt, wanted_unit
from bundwall_services.workflow.request.planning.fixed import Asked
from bundwall_services.workflow.request.planning.plan import TOOLS, bad_plan, check_plan, wired
from bundwall_services.workflow.request.state import PlanStep, RequestTask
from bundwall_services.workflow.tasks.runner import MOST_REPAIRS
from bundwall_services.workflow.tools.calculator import FUNCTIONS, calculate
from bundwall_services.workflow.tools.units import amounts

T = TypeVar("T")
_MOST_STEPS, _MOST_FIGURES = 4, 8
_SECONDS = 180  # For one call of the model.
_CONSTANTS = {"1", "2", "3", "4"}  # Of geometry. Any other figure in a formula would be the model's own.
_OFFICE = ("write_docx", "write_xlsx", "write_pptx")
_TEXT_FILE = re.compile(r"\b[\w-]+\.(?:txt|md)\b")
_UNITS = {"how long": "h", "how far": "m", "percent|share": "%"}


class _Proposal(BaseModel):
    class Step(BaseModel):
        tool: str
        input: str = ""

    steps: list[Step]


class Planner:
    def __init__(self, inference: InferenceStub) -> None:
        self._inference = inference

    def plan(self, task: RequestTask, asked: Asked) -> list[PlanStep]:
        reads, words = asked.reads(asked.named), task.data.words
        media = ["document"] * len(asked.named) + [each.medium for each in task.data.attachments]
        files = ", ".join(f"{number} ({medium})" for number, medium in enumerate(media, 1))
        offered = _offered(asked, bool(reads))
        request = GenerateRequest(
            messages=prompts.planning(f"Files: {files or 'none'}\nRequest: {words}"),
            json_schema=_schema(offered),
            max_tokens=200,
        )
        steps = self._checked(task, "plan", request, lambda reply: _steps(reply, offered, reads, asked))
        if not steps:
            raise InvalidInput(
                "NO_TOOL_FITS", "None of the tools can do this.", "`bundwall run --help` says what they can."
            )
        task.data.planned_by = task.header.models["plan"]["name"]
        return steps

    def write_steps(self, task: RequestTask) -> None:
        """The formulas and programs are part of the plan, and so are written before anything is read."""
        for step in task.data.plan:
            if step.by_model:
                (self._write_sum if step.tool == "calculate" else self.write_program)(task, step)

    def write_program(self, task: RequestTask, step: PlanStep, fault: str = "") -> None:
        """`fault` is in code's own words: the model never sees output, which may quote a document."""
        files = ", ".join(workspace_names(task)) or "none"
        messages = prompts.program(f"Files: {files}\nRequest: {task.data.words}")
        if fault:
            messages += prompts.correction(f"```python\n{step.program}\n```", fault)
        request = GenerateRequest(
            messages=messages,
            capability="code",
            opening="```python\n",
            stop=["```"],
            max_tokens=300,
            temperature=0.5 * bool(fault),
            seed=step.repairs,
        )
        step.program = self._checked(task, "program", request, _program)
        step.label = "a model-written program"

    def _write_sum(self, task: RequestTask, step: PlanStep) -> None:
        """The model writes letters, and code puts the user's own figures in their place."""
        words = respelt(task.data.words)
        given = dict(zip(ascii_lowercase, amounts(words), strict=False))
        if len(given) > _MOST_FIGURES:
            raise bad_plan(f"a formula takes at most {_MOST_FIGURES} figures")
        lettered = words
        for letter, amount in reversed(given.items()):
            lettered = f"{lettered[: amount.start]}{letter} = {lettered[amount.start :]}"
        step.unit = wanted_unit(words)
        like = step.unit or next((unit for cue, unit in _UNITS.items() if re.search(cue, words, re.I)), "")

        def filled(reply: str) -> str:
            formula = reply.rpartition("=")[2].strip(" `.")
            names = set(re.findall(r"[A-Za-z_]\w*|[\d.]+", formula))
            if strange := names - {*given, *FUNCTIONS, *_CONSTANTS, "pi"}:
                raise bad_plan(f"the formula has {min(strange)[:20]}, which the request does not give")
            if unused := given.keys() - names:
                raise bad_plan(f"the formula leaves out {given[min(unused)].text}")
            expression = re.sub(r"\b[a-z]\b", lambda found: f"({given[found[0]].text})", formula)
            try:
                calculate(expression, like)
            except InvalidInput as error:
                raise bad_plan(error.message.rstrip(".")) from None
            return expression

        request = GenerateRequest(messages=prompts.formula(lettered), stop=["\n"], max_tokens=40)
        step.input = self._checked(task, "formula", request, filled)
        step.unit = step.unit or "%" * (like == "%")

    def _checked(
        self, task: RequestTask, purpose: str, request: GenerateRequest, read: Callable[[str], T]
    ) -> T:
        """A reply that `read` refuses goes back with the reason, at most three times."""
        request.routing.CopyFrom(Routing(task=task.header.id))
        opening: list[ChatMessage] = list(request.messages)
        repairs = 0
        while True:
            try:
                reply = self._inference.Generate(request, timeout=_SECONDS)
            except TimedOut:
                raise TimedOut("MODEL_TIMED_OUT", f"The model wrote no {purpose} in {_SECONDS} s.") from None
            task.note_model(purpose, reply.model)
            try:
                if reply.truncated:  # Half a program or formula may still run.
                    raise bad_plan(f"the model's {purpose} is too long")
                return read(reply.text)
            except InvalidInput as error:
                if (repairs := repairs + 1) > MOST_REPAIRS:
                    raise
                task.tell("note", f"The model's {purpose} failed its check, and was asked for again.")
                del request.messages[len(opening) :]
                request.messages.extend(prompts.correction(reply.text, error.message))
                request.temperature, request.seed = 0.7, request.seed + MOST_REPAIRS * repairs


def workspace_names(task: RequestTask) -> dict[str, str]:
    """The attachments' paths, by the names that a model knows. A file's own name is anyone's text."""
    names = {}
    for number, attachment in enumerate(task.data.attachments, 1):
        suffix = PurePath(attachment.name).suffix.lower()
        names[f"file{number}{suffix if re.fullmatch(r'[.][a-z0-9]{1,4}', suffix) else ''}"] = attachment.path
    return names


def _offered(asked: Asked, has_files: bool) -> list[str]:
    """A small model uses whatever it is offered, so it gets only what the request has room for."""
    tools = ["search", "run_code", *(step.tool for step in asked.writes())]
    tools += ["calculate"] * bool(amounts(asked.request.words))
    tools += ["write_file", "read_file"] * asked.says(_TEXT_FILE.pattern)
    tools += ["run_tests"] * any(each.medium == "program" for each in asked.request.attachments)
    return (
        tools + ["read", "ocr", "quote", "summarise", "compare", "tables", "plot", "list_files"] * has_files
    )


def _schema(tools: Sequence[str]) -> str:
    def closed(**properties: object) -> dict[str, object]:
        return {
            "type": "object",
            "properties": properties,
            "required": [*properties],
            "additionalProperties": False,
        }

    step = closed(tool={"enum": tools}, input={"type": "string", "maxLength": 80})
    return json.dumps(closed(steps={"type": "array", "items": step, "maxItems": _MOST_STEPS}))


def _steps(reply: str, offered: Sequence[str], reads: Sequence[PlanStep], asked: Asked) -> list[PlanStep]:
    try:
        proposed = _Proposal.model_validate_json(reply).steps
    except ValidationError:
        raise bad_plan("the model's reply is not a list of steps") from None
    if not proposed:
        return []
    steps = wired([PlanStep(tool=each.tool, input=each.input.strip()) for each in proposed])
    if len(steps) > _MOST_STEPS or any(step.tool not in offered for step in steps):
        raise bad_plan("it has too many steps, or a tool that this request has no use for")
    # Which files are read, and which Office files are written, is the user's to say.
    work = [step for step in steps if TOOLS[step.tool].gives != "document" and step.tool not in _OFFICE]
    if not work:
        raise bad_plan("no step gives a result")
    for step in work:
        _check_input(step, asked.request.words)
    takes_documents = any(TOOLS[step.tool].takes == "document" for step in work)
    plan = wired([*(step.model_copy() for step in reads if takes_documents), *work, *asked.writes()])
    check_plan(plan)
    return plan


def _check_input(step: PlanStep, words: str) -> None:
    step.by_model = step.tool in ("calculate", "run_code")
    if step.by_model or "{}" not in TOOLS[step.tool].what:
        step.input = ""
    elif step.tool == "search" and not set(stems(step.input)) <= set(stems(words)):
        raise bad_plan("the search has words that the request does not")
    elif step.tool != "search" and step.input not in _TEXT_FILE.findall(words):
        raise bad_plan(f"{step.tool} needs the name of a text file that the request names")


def _program(reply: str) -> str:
    source = reply.removeprefix("```python").partition("```")[0].strip()
    if (tree := parse(source)) and tree.body:
        return source
    raise bad_plan("the model's program is not Python")
