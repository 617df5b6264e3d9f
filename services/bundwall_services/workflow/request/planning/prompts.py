"""What the model is told when it plans, or writes a formula or a program. Each has worked cases."""

import json
from collections.abc import Sequence

from bundwall.v1.inference_pb2 import ChatMessage

# The tools that a model may choose, each with its input.
OFFERED = {
    "search": "find passages in the plant's documents; input: the words to look for",
    "calculate": "one formula on the figures in the request; input: what to calculate",
    "run_code": "write and run a Python program; input: what it must print",
    "read": "read a file; input: its number",
    "ocr": "read a scan; input: its number",
    "quote": "show the text that was read",
    "summarise": "summarise what was read",
    "compare": "compare two files that were read",
    "tables": "take the tables out of what was read",
    "plot": "draw a chart of what was read",
    "run_tests": "run the attached tests",
    "list_files": "list the files",
    "read_file": "show a file that a program wrote; input: its name",
    "write_file": "save the results as text; input: a file name",
    "write_docx": "save the results for Word",
    "write_xlsx": "save the results for Excel",
    "write_pptx": "save the results as slides",
}
_PLANNING = (
    "Plan the request in as few steps as possible, as JSON. Give no steps if no tool can do it. Tools:\n"
)
_PLANS: Sequence[tuple[str, list[tuple[str, str]]]] = (
    ("Files: none\nRequest: What is the mass of 3 m3 of oil at 850 kg/m3?", [("calculate", "mass")]),
    ("Files: none\nRequest: List the leap years up to 2060", [("run_code", "the leap years up to 2060")]),
    ("Files: 1 (document)\nRequest: Show me its wording", [("read", "1"), ("quote", "")]),
    ("Files: none\nRequest: Book me a taxi", []),
    (
        "Files: none\nRequest: Collect the clauses on gaskets in notes.txt",
        [("search", "gaskets"), ("write_file", "notes.txt")],
    ),
    ("Files: 1 (table)\nRequest: Count its empty cells", [("run_code", "the number of empty cells")]),
    ("Files: none\nRequest: How far does a truck go in 2 h at 60 km/h?", [("calculate", "distance")]),
)
_FORMULA = "Write the formula that answers the request, with the given letters. Do not work it out."
_FORMULAS = (
    ("What is the mass of a = 3 m3 of oil at b = 850 kg/m3?", "a * b"),
    ("How long does a trip of a = 90 km take at b = 60 km/h?", "a / b"),
    ("Area of a circle a = 2 m across", "pi * a^2 / 4"),
    ("At a = 4 kg/h, how long do b = 30 kg last?", "b / a"),
    ("A level fell from a = 80 cm to b = 50 cm. By what share?", "(a - b) / a"),
)
_PROGRAM = (
    "Write a short Python program that does what is asked and prints the result. It may use numpy, pandas and"
    " matplotlib. It has no network and no keyboard input. Give only the code."
)
_PROGRAMS = (("Files: none\nRequest: Add up the numbers to 50", "```python\nprint(sum(range(1, 51)))\n```"),)


def planning(asked: str) -> list[ChatMessage]:
    tools = "\n".join(f"{name}: {what}" for name, what in OFFERED.items())
    plans = {case: [{"tool": tool, "input": text} for tool, text in steps] for case, steps in _PLANS}
    cases = [(case, json.dumps({"steps": steps}, separators=(",", ":"))) for case, steps in plans.items()]
    return _conversation(_PLANNING + tools, cases, asked)


def formula(asked: str) -> list[ChatMessage]:
    return _conversation(_FORMULA, _FORMULAS, asked)


def program(asked: str) -> list[ChatMessage]:
    return _conversation(_PROGRAM, _PROGRAMS, asked)


def correction(reply: str, fault: str) -> list[ChatMessage]:
    return [
        ChatMessage(role="assistant", content=reply),
        ChatMessage(role="user", content=f"{fault} Try again."),
    ]


def _conversation(instruction: str, cases: Sequence[tuple[str, str]], asked: str) -> list[ChatMessage]:
    messages = [ChatMessage(role="system", content=instruction)]
    for case, reply in cases:
        messages += [ChatMessage(role="user", content=case), ChatMessage(role="assistant", content=reply)]
    return [*messages, ChatMessage(role="user", content=asked)]
