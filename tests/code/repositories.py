"""A small repository, and a model that says what it is told to."""

import threading
from textwrap import dedent

from bundwall.v1.executor_pb2 import Execution
from bundwall.v1.inference_pb2 import Generation
from bundwall_services.workflow.code.critique import critique
from bundwall_services.workflow.code.index import Index
from bundwall_services.workflow.code.loop import Loop, Tools
from bundwall_services.workflow.code.planner import Planner
from bundwall_services.workflow.code.state import Change

WALL = '''\
"""Wall loss."""

LIMIT = 5


def loss(first, last):
    """Millimetres lost."""
    return last - first


def rate(first, last, years):
    return loss(first, last) / years


class Pipe:
    def __init__(self, wall):
        self.wall = wall

    def is_thin(self):
        return self.wall < LIMIT


def format_tag(tag):
    return tag.upper()
'''
TESTS = """\
from plant.wall import Pipe, format_tag, rate


def test_rate():
    assert rate(10, 8, 4) == 0.5


def test_thin():
    assert Pipe(4).is_thin()


def test_tag():
    assert format_tag("p-1") == "P-1"
"""


def repository(**more):
    texts = {"plant/__init__.py": "", "plant/wall.py": WALL, "tests/test_wall.py": TESTS, "README.md": "Hi\n"}
    texts |= {f"{name.replace('__', '/')}.py": dedent(text) for name, text in more.items()}
    return {path: text.encode() for path, text in texts.items()}


def write(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return folder


def changed(sandboxes, files, request, reply):
    """The loop in real sandboxes. `reply` stands for the model, so that its faults can be chosen."""
    change, asked = Change(request=request), []

    def generate(prompt):
        asked.append(prompt)
        return Generation(text=reply(prompt))

    def run_tests(files, seconds):
        return sandboxes.run(Execution(tool="run_tests", files=files), threading.Event())

    loop = Loop(change, files, Tools(generate, run_tests))
    change.plan = Planner(Index(files), request, loop.test_before()).plan()
    loop.patch()
    while loop.may_repair:
        loop.repair()
    change.flags = critique(change, files) if change.best else []
    return change, asked
