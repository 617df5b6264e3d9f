"""Types a page's examples into the current folder."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from tests.commands import run_forked
from tests.manual.pages import commands

SECONDS = 600
NEVER_RUN = re.compile(r"^(make|git|curl) |\b(sudo|pip|vllm|models add|bundwall (setup|bundle))\b", re.M)
# A placeholder stands for what a command last printed in this form.
PLACEHOLDERS = {
    "TASK": r"^Task (\w+),",
    "ANSWER": r"data report (\w+)",
    "TRACE": r" ([0-9a-f]{32}) *$",
    "PASSAGE": r"^(\S+)  .*planted\.txt.*: [a-z ]+$",
}


class Reader:
    def __init__(self, environment):
        self.environment = dict(environment)
        self.values = {}

    def follow(self, block):
        if block.info == "python":
            self.run([sys.executable, "-c", block.content])
        elif "bundwall " not in block.content:
            self.type(block.content)  # Its lines share one shell.
        else:
            for line, shown in commands(block):
                printed = _squeezed(self.type(line).replace(self.environment["HOME"], "/home/me"))
                for each in shown:
                    assert each == "..." or _squeezed(each) in printed

    def type(self, line):
        assert not NEVER_RUN.search(line), "Excuse this block, in test_examples.py."
        line = re.sub(rf"\b({'|'.join(PLACEHOLDERS)})\b", lambda name: self.values[name[0]], line)
        bare = re.sub(r"""(["']).*?\1|#.*""", "", line)
        if line.startswith("bundwall ") and not re.search(r"[|&;<>$~*]", bare):
            return self._read(run_forked(shlex.split(line, comments=True)[1:], self.environment, SECONDS))
        return self.run(["bash", "-euo", "pipefail", "-c", line])

    def run(self, arguments):
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": SECONDS}
        return self._read(subprocess.run(arguments, env=self.environment, **options))

    def _read(self, done):
        printed = done.stdout + done.stderr
        assert done.returncode == 0, f"{shlex.join(done.args)}\n{printed}"
        assert "Traceback" not in printed
        for name, form in PLACEHOLDERS.items():
            if found := re.findall(form, printed, re.M):
                self.values[name] = found[-1]
        self.environment |= re.findall(r"^(OPENAI_\w+)=(\S+)", printed, re.M)
        return printed


def environment_in(home, models):
    """A newcomer's: the state folder is the default one, and only the models are shared."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return {"HOME": str(home), "PATH": path, "LANG": "C.UTF-8", "BUNDWALL_MODELS": str(models)}


def _squeezed(text):
    return " ".join(text.split())
