"""The table that bench/interfaces.py times: each feature's inputs, and the three ways to use it."""

from collections.abc import Callable
from datetime import date
from functools import cache, partial
from itertools import count
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from bench._made_up import manual, sentence
from bench._search_work import DATA
from bench.reports import generate
from bundwall.client import Client
from bundwall.posts import post_key
from bundwall.sample import FOLDER, optical_line
from bundwall.v1.answers_pb2 import GetAnswerRequest
from bundwall.v1.data_pb2 import DataQuestion
from bundwall.v1.documents_pb2 import AddDocumentRequest
from bundwall.v1.executor_pb2 import RunPythonRequest
from bundwall.v1.guides_pb2 import StartGuideRequest
from bundwall.v1.search_pb2 import SearchRequest
from tests.console.web import signed_in
from tests.driver import Appliance

SEED = 8191
Way = Callable[[Any], object]
_HANDBOOK = DATA / "industrial-docs/osha-3132-process-safety-management.pdf"


class Feature(NamedTuple):
    name: str
    inputs: dict[str, Callable[[], Any]]  # By title. Made only if the feature is timed.
    command: Way
    grpc: Way | None = None
    console: Way | None = None  # The requests that a browser makes, without its drawing.


class Ways:
    """One administrator's command line, client and browser, and what takes more than one call of them."""

    def __init__(self, appliance: Appliance, scratch: Path) -> None:
        self.run, self.scratch = appliance.run, scratch
        self.client = Client.local(home=appliance.home)
        self._appliance = appliance
        self._browser = signed_in(appliance, "admin")
        self._numbers = count()

    def fresh(self) -> str:
        """A name not used yet: a collection does not take a file twice."""
        return f"new-{next(self._numbers)}"

    def file(self, name: str, content: bytes) -> Path:
        (self.scratch / name).write_bytes(content)
        return self.scratch / name

    def report(self, kind: str) -> Path:
        return generate("held_out", 1, SEED, self.scratch, [kind])[0]

    def table(self, copies: int) -> str:
        heading, _, rows = optical_line.tables(date.today())["production.csv"].partition(b"\n")
        lots = (rows.replace(b",B", b",B%d-" % copy) for copy in range(copies))
        file = self.file(f"production{copies}.csv", b"".join([heading, b"\n", *lots]))
        self.run("data", "add", file)
        return file.stem

    def approved(self, report: str) -> str:
        draft = self._appliance.json("inspect", FOLDER / "reports" / report, "--no-summary")
        self.run("approve", draft["task"], account=post_key(draft["approver_post"]))
        return draft["task"]

    def packet(self, task: str) -> tuple[Path | str, ...]:
        key = self.file("key.pem", self.run("key").stdout.encode())
        return self.file("packet.zip", self.client.download(task, "packet.zip")), "--key", key

    def get(self, path: str, **query: str) -> object:
        return self._browser.get(path, params=query).raise_for_status()

    def post(self, path: str, file: Path | None = None, **fields: str) -> str:
        """A form or a file, and then the page that the answer leads to."""
        sent = (
            {"content": file.read_bytes(), "params": fields | {"name": file.name}}
            if file
            else {"data": fields}
        )
        answer = self._browser.post(path, **sent).raise_for_status()
        if page := answer.headers["content-type"] == "application/json" and answer.json().get("go"):
            self.get(page)
        return page or ""

    def inspect_by_grpc(self, report: Path) -> None:
        task = self.client.follow(self.client.start_inspection(report, skip_summary=True).id)
        self.client.save_files(task, self.scratch / "drafts")

    def inspect_in_console(self, report: Path) -> None:
        page = self.post("/tasks", report)
        self.get(f"{page}/events")
        self.get(page)


def features(ways: Ways) -> list[Feature]:
    run, client, chance = ways.run, ways.client, Random(SEED)
    approved = cache(ways.approved)
    story = " ".join(sentence(chance) for _ in range(4))
    short_manual, long_manual = (partial(ways.file, f"{n}.md", manual(chance, n)) for n in (4, 400))
    tasks = {"A short report": "r01.pdf", "The longest sample report": "r15.pdf"}
    return [
        Feature("help", {"bundwall --help (target 150)": str}, lambda _: run("--help")),
        Feature(
            "docs add",
            {"2 kB of Markdown": short_manual, "200 kB of Markdown": long_manual},
            lambda file: run("docs", "add", file, "--collection", ways.fresh()),
            lambda file: client.add_document(file, ways.fresh()),
            lambda file: ways.post("/documents", file, collection=ways.fresh()),
        ),
        Feature(
            "search",
            {"3 words (command: target 300)": lambda: "flange bolt renewal", "60 words": lambda: story},
            lambda query: run("search", query),
            lambda query: client.search.SearchPassages(SearchRequest(query=query)),
            lambda query: ways.get("/search", query=query),
        ),
        Feature(
            "read",
            {"A typed report": partial(ways.report, "clean_pdf"), "A public handbook": lambda: _HANDBOOK},
            lambda file: run("read", file, "--json"),
            lambda file: client.upload(client.documents.PreviewDocument, AddDocumentRequest(), file),
        ),
        Feature(
            "ask",
            {
                "7 words": lambda: "Who signs off a temporary pipe repair?",
                "30 words": lambda: (
                    "A clamp was fitted last month over a pinhole leak on a line near the crude "
                    "column, so how long may that temporary repair stay in service before it is replaced?"
                ),
            },
            lambda question: run("ask", question),
            lambda question: client.answers.GetAnswer(GetAnswerRequest(question=question)),
            lambda question: ways.post("/ask", question=question),
        ),
        Feature(
            "inspect",
            {
                "A typed report": partial(ways.report, "clean_pdf"),
                "A scan": partial(ways.report, "poor_scan"),
            },
            lambda report: run("inspect", report, "--no-summary", "--out", ways.scratch / "drafts"),
            ways.inspect_by_grpc,
            ways.inspect_in_console,
        ),
        Feature(
            "exec",
            {
                "One line": partial(ways.file, "line.py", b"print(6 * 7)"),
                "5,000 lines": partial(ways.file, "lines.py", b"print(6 * 7)\n" * 5000),
            },
            lambda file: run("exec", file),
            lambda file: client.sandbox.RunPython(RunPythonRequest(source=file.read_bytes())),
            lambda file: ways.post("/sandbox", source=file.read_text()),
        ),
        Feature(
            "data ask",
            {"The sample's lots": partial(ways.table, 1), "100 times as many": partial(ways.table, 100)},
            lambda table: run("data", "ask", "yield by shift and month", "--table", table),
            lambda table: client.plant_data.GetDataAnswer(
                DataQuestion(question="yield by shift and month", table=table)
            ),
            lambda table: ways.post("/data/ask", question="yield by shift and month", table=table),
        ),
        Feature(
            "guide",
            {
                "4 words": lambda: "instrument air has failed",
                "25 words": lambda: (
                    "I was walking past the sour water drum when my personal monitor went off, "
                    "and there is a strong smell of rotten eggs here"
                ),
            },
            lambda situation: run("guide", "start", situation),
            lambda situation: client.guides.StartGuide(StartGuideRequest(situation=situation)),
            lambda situation: ways.post("/guides", situation=situation),
        ),
        Feature(
            "export",
            {title: partial(approved, report) for title, report in tasks.items()},
            lambda task: run("export", task, "--out", ways.scratch / "packet.zip"),
            lambda task: client.download(task, "packet.zip"),
            lambda task: ways.get(f"/tasks/{task}/files/packet.zip"),
        ),
        Feature(
            "verify",
            {title: lambda report=report: ways.packet(approved(report)) for title, report in tasks.items()},
            lambda arguments: run("verify", *arguments),
        ),
    ]
