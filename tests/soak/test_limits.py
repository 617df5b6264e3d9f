"""Just past each limit of docs/limits.md, on a real appliance: a quick, clear refusal, and nothing dies."""

import io
import os
import re
import resource
import signal
import sqlite3
import struct
import time
import wave
import zipfile
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager
from email.message import EmailMessage

import httpx
import openpyxl
import pypdfium2
import pytest
from PIL import Image

from bench._processes import cpu_ms, peak_megabytes, service_pids
from bundwall.api import bind, find_method
from bundwall.client import Client, Upload
from bundwall.errors import BundwallError, OverLimit
from bundwall.formats import store_path
from bundwall.proof.archive import pack
from bundwall.proof.checkpoint import Checkpoint, open_checkpoint
from bundwall.proof.key_line import KeyLine
from bundwall.records import timestamp
from bundwall.sample import FOLDER
from bundwall.v1.data_pb2 import AddDataRequest
from bundwall.v1.drawings_pb2 import AddDrawingRequest
from bundwall.v1.guides_pb2 import Guide, GuideEntry, GuideFile
from bundwall.v1.media_pb2 import ReadPictureRequest, ReadRecordingRequest
from bundwall.v1.search_pb2 import SearchRequest
from bundwall.v1.transfer_pb2 import Chunk
from bundwall_services.ledger.signer import Signer
from bundwall_services.workflow.deliverables.model import Chart, Column, Table
from tests.driver import Appliance, eventually, running
from tests.limits.table import LIMITS, REASONS, row
from tests.proof.workshop import KEY_PEM

pytestmark = pytest.mark.soak
# For one refusal, over all services and their workers. Processor time does not depend on other load.
CPU_SECONDS, MORE_MEGABYTES = 20, 1200
ADDRESSABLE = 6 * 10**9  # The kernel's cap on each service, so that a fault here cannot take the machine.
# The largest are lowered, to keep the trial's own files small.
SETTINGS = {"max_file_mb": 30, "max_table_file_mb": 30, "sandbox_seconds": 3, "api_calls_per_minute": 5}


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    appliance = Appliance(tmp_path_factory.mktemp("limits"))
    settings = "".join(f"{name} = {value}\n" for name, value in SETTINGS.items())
    (appliance.home.root / "settings.toml").write_text(settings)
    try:
        appliance.run("up")
        for pid in service_pids(appliance):
            resource.prlimit(pid, resource.RLIMIT_DATA, (ADDRESSABLE, ADDRESSABLE))
        yield appliance
    finally:
        appliance.run("down")


@pytest.fixture
def client(capped):
    pids = service_pids(capped)
    spent, held = cpu_ms(pids), peak_megabytes(pids)
    with Client.local("admin", capped.home) as client:
        yield client
        assert cpu_ms(pids) - spent < 1000 * CPU_SECONDS
        assert peak_megabytes(pids) - held < MORE_MEGABYTES
        assert service_pids(capped) == pids
        eventually(lambda: all(each.healthy for each in call(client, "Appliance/GetStatus").services))


def call(client, name, /, **fields):
    method = find_method(name)
    return bind(client.channel, method)(method.input_type._concrete_class(**fields))


def past(limit, figure=0):
    return LIMITS[row(limit)][figure] + 1


@contextmanager
def refused(limit):
    with pytest.raises(BundwallError) as caught:
        yield
    if caught.value.reason == "NO_MODEL_FITS":
        pytest.skip("the model is optional, and not installed")
    assert caught.value.reason in REASONS[row(limit)], caught.value
    assert re.search(r"\d", caught.value.message), "the message does not give the limit"


def picture(pixels):
    Image.new("1", (10_000, -(-pixels // 10_000))).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def pdf(pages):
    document = pypdfium2.PdfDocument.new()
    for _ in range(pages):
        document.new_page(600, 800)
    document.save(file := io.BytesIO())
    return file.getvalue()


def workbook(corner="B2"):
    book = openpyxl.Workbook()
    book.active["A1"], book.active[corner] = "Wall", 1
    book.save(file := io.BytesIO())
    return file.getvalue()


def unpacking_to(size):
    """A workbook with one more part, whose record in the directory claims that size."""
    with zipfile.ZipFile(file := io.BytesIO(workbook()), "a") as archive:
        archive.writestr("xl/more.xml", b" ")
    content = bytearray(file.getvalue())
    struct.pack_into("<L", content, content.rindex(b"PK\x01\x02") + 24, size)
    return bytes(content)


def recording(minutes):
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000 * 60 * (minutes - 1) + 8000))
    return file.getvalue()


def upload(rpc, first):
    stub, method = rpc.split(".")
    return lambda client, content: client.upload(
        getattr(getattr(client, stub), method), first, Upload("sent", content)
    )


read = upload("documents.ReadFile", Chunk())
drawing = upload("drawings.AddDrawing", AddDrawingRequest())
data = upload("plant_data.AddData", AddDataRequest())
template = upload("templates.SetTemplate", Chunk())
UPLOADS = [
    ("One file, or all", read, lambda _: bytes(SETTINGS["max_file_mb"] * 10**6 + 1)),
    ("Pages or sheets", read, pdf),
    ("One image", read, picture),
    ("An Office", read, unpacking_to),
    ("Cells", read, lambda count: b"1;2\n" * count),
    ("Cells", read, lambda _: workbook("XFD1048576")),
    ("Cells", read, lambda _: b"<table>" + b"<tr><td colspan=1000>1<td>2" * 1000),
    ("A drawing's image", drawing, picture),
    ("Sheets in one file", drawing, pdf),
    ("A DEXPI file", drawing, lambda count: b"<PlantModel>" + b"<a/>" * (count - 2) + b"</PlantModel>"),
    ("A template", template, unpacking_to),
    ("A file of data", data, lambda _: bytes(SETTINGS["max_table_file_mb"] * 10**6 + 1)),
    ("A workbook of data", data, unpacking_to),
    ("Memory to load", data, lambda _: workbook("CU1000000")),
    ("A table's columns", data, lambda count: b"%s\n" % b",".join([b"a"] * count) * 3),
    ("A recording", upload("media.ReadRecording", ReadRecordingRequest()), recording),
    ("A picture for", upload("media.ReadPicture", ReadPictureRequest()), picture),
]


@pytest.mark.parametrize(("limit", "send", "make"), UPLOADS, ids=[each[0] for each in UPLOADS])
def test_an_upload(client, limit, send, make):
    content = make(past(limit))
    with refused(limit):
        send(client, content)


def words(count):
    return ("pipe-" * count)[:count]


CALLS = [
    ("One gRPC message", 0, "Rules/ConfirmRules", lambda n: {"toml": bytes(n)}),
    ("Any text", 0, "Tasks/RejectTask", lambda n: {"why": words(n)}),
    ("Any text", 0, "Sessions/SignIn", lambda n: {"name": words(n)}),
    ("Any text", 0, "PlantData/GetDataFigures", lambda n: {"where": {"line": words(n)}}),
    ("Any text", 1, "Directory/SetDirectory", lambda n: {"ca_pem": words(n)}),
    ("Any list", 0, "Requests/ReviewClaims", lambda n: {"accept": [1] * n}),
    ("A rulebook", 0, "Rules/ConfirmRules", lambda n: {"toml": b"#" * n}),
    ("A request", 0, "Requests/StartRequest", lambda n: {"text": words(n)}),
    ("A query", 0, "Search/SearchPassages", lambda n: {"query": words(n)}),
    ("A query", 1, "Search/SearchPassages", lambda n: {"query": "pipe", "top": n}),
    ("Files looked for", 0, "Documents/FindDocuments", lambda n: {"sha256": ["0" * 64] * n}),
    ("A glossary entry", 1, "Glossary/SetGlossaryEntry", lambda n: {"phrase": "wall", "terms": [words(n)]}),
    ("A question", 0, "Answers/GetAnswer", lambda n: {"question": words(n)}),
    ("A question", 1, "Answers/GetAnswer", lambda n: {"question": "Why?", "documents": ["a"] * n}),
    ("What a guide", 0, "Guides/StartGuide", lambda n: {"situation": words(n)}),
    ("A question about data", 0, "PlantData/GetDataAnswer", lambda n: {"question": words(n)}),
    ("A password", 0, "Sessions/SetPassword", lambda n: {"name": "admin", "new_password": words(n)}),
    ("An account's or group's", 0, "Groups/CreateGroup", lambda n: {"name": "g", "posts": ["p"] * n}),
    ("A policy", 0, "Policies/AddPolicy", lambda n: {"name": "p", "text": words(n)}),
    ("A policy", 1, "Policies/AddPolicy", lambda n: {"name": "p", "text": "(" * n}),
]


@pytest.mark.parametrize(("limit", "figure", "rpc", "fields"), CALLS, ids=[f"{c[0]}, {c[2]}" for c in CALLS])
def test_a_call(client, limit, figure, rpc, fields):
    with refused(limit):
        call(client, rpc, **fields(past(limit, figure)))


def test_a_long_text_in_a_stream(client):
    with refused("Any text"):
        client.add_document(Upload("a.md", b"Pipe"), collection=words(past("Any text")))


def test_attachments_and_code(client):
    with refused("A request"):
        client.start_request("Compare these.", [Upload("a.md", b"Pipe")] * past("A request", 1))
    with refused("A folder of code"):
        client.start_change("Mend it.", {f"{n}.py": b"" for n in range(past("A folder of code"))})


@pytest.mark.parametrize(("figure", "unit"), [(0, b"1;2;3;4\n"), (1, b"pipe")])
def test_a_report(client, figure, unit):
    content = unit * (past("A thickness report", figure) // 4 + 1)
    task = client.follow(client.start_inspection(Upload("report.txt", content)).id)
    assert task.error.reason in REASONS[row("A thickness report")]


@pytest.mark.parametrize("nested", [False, True])
def test_an_email_is_read_up_to_its_limit(client, nested):
    def letter(*attachments):
        message = EmailMessage()
        message["From"] = "a@plant.example"
        message.set_content("See within.")
        for each in attachments:
            message.add_attachment(each, filename="inner")
        return message

    message = letter(*["Pipe"] * (1 if nested else past("An e-mail's")))
    for _ in range(past("An e-mail's", 1) * nested):
        message = letter(message)
    pages = read(client, message.as_bytes()).pages
    assert "See within." in str(pages[0])
    assert any("past the limit" in warning for page in pages for warning in page.warnings)


@pytest.mark.parametrize(
    ("opening", "send"),
    [(b"<div>", read), (b"<PlantModel>", drawing), (b"[", None)],
    ids=["HTML", "DEXPI", "TOML"],
)
def test_deep_nesting(client, opening, send):
    content = opening * 50_000 + b"Pipe"
    with pytest.raises(BundwallError) as caught:
        send(client, content) if send else call(client, "Rules/ConfirmRules", toml=b"a = " + content)
    assert caught.value.reason in ("DAMAGED_FILE", "BAD_RULEBOOK")


@pytest.mark.parametrize(
    ("limit", "program"),
    [
        ("Memory, ", "import time; held = b'x' * {}; time.sleep(9)"),
        ("Time, ", "import time; time.sleep(9)"),
    ],
)
def test_a_program(client, limit, program):
    source = program.format(past(limit)).encode()
    assert call(client, "Sandbox/RunPython", name="a.py", source=source).reason in REASONS[row(limit)]


def test_too_many_processes(client):
    source = f"import os, time\nfor _ in range({past('Processes')}): os.fork() or time.sleep(9)"
    outcome = call(client, "Sandbox/RunPython", name="a.py", source=source.encode())
    assert outcome.reason == "PROCESS_LIMIT" or "BlockingIOError" in outcome.stderr


@pytest.mark.parametrize(
    ("limit", "rpc"),
    [("An account's new links", "Sessions/CreateLink"), ("An address's", "Sessions/RedeemLink")],
)
def test_a_rate(client, limit, rpc):
    """The allowance grows back meanwhile, so more than a minute's may pass."""
    passed, started = 0, time.monotonic()
    with refused(limit):
        while passed <= past(limit) * (1 + (time.monotonic() - started) / 60):
            try:
                call(client, rpc)
            except OverLimit:
                raise
            except BundwallError:
                pass
            passed += 1
    assert passed >= past(limit) - 1


def test_http(client):
    address = call(client, "Appliance/GetStatus").console_url
    key = call(client, "ApiKeys/IssueApiKey", name="tool").secret
    with httpx.Client(base_url=address, trust_env=False, timeout=120, headers={"X-CSRF-Token": "-"}) as http:
        assert http.post("/sign-in", data={"name": words(past("A console form"))}).status_code == 413
        http.headers = {"Authorization": f"Bearer {key}"}
        large = http.post("/v1/embeddings", json={"model": "any", "input": words(past("An API request"))})
        assert large.json()["error"]["code"] in REASONS[row("An API request")]
        many = http.post("/v1/embeddings", json={"model": "any", "input": ["a"] * past("Texts to embed")})
        assert (many.status_code, str(past("Texts to embed") - 1) in many.text) == (400, True)
        assert 429 in [
            http.get("/v1/models").status_code for _ in range(3 * SETTINGS["api_calls_per_minute"])
        ]


@pytest.mark.parametrize(
    ("limit", "command"),
    [
        ("A file of questions", "ask --batch {}"),
        ("A file of questions", "rules confirm {}"),
        ("A file of questions", "backup --out {}.age --passphrase-file {}"),
        ("The files of one", "exec {}"),
        ("A packet", "verify {} --key {}"),
        ("A checkpoint", "audit verify --checkpoint {}"),
        ("A key file", "verify {}.zip --key {}"),
    ],
)
def test_a_commands_file(capped, client, tmp_path, limit, command):
    (tmp_path / "large.zip").touch()
    with (tmp_path / "large").open("wb") as file:
        file.truncate(past(limit))
    said = capped.refusal(*command.replace("{}", str(tmp_path / "large")).split())
    assert re.search(r"(larger than|too large|over the limit).*\d", said)


@pytest.mark.parametrize(
    ("limit", "members"),
    [
        ("A packet's zip", lambda size: {f"{n:0>200}": b"" for n in range(size // 246 + 1)}),
        ("A packet's manifest", lambda size: {"manifest.json": b" " * size}),
    ],
)
def test_a_packet(capped, tmp_path, limit, members):
    (tmp_path / "packet.zip").write_bytes(pack(members(past(limit))))
    (tmp_path / "key.pem").write_bytes(KEY_PEM)
    done = capped.run("verify", tmp_path / "packet.zip", "--key", tmp_path / "key.pem", "--json", check=False)
    assert any(reason in done.stdout for reason in REASONS[row(limit)])


def test_an_overworked_service_is_spared_further_calls(capped, client):
    search, pid = client.search.SearchPassages, capped.pid("retrieval")
    count = past("Calls of one kind")
    with ThreadPoolExecutor(count) as pool:
        os.kill(pid, signal.SIGSTOP)
        try:
            calls = [pool.submit(search, SearchRequest(query="pipe"), timeout=24) for _ in range(count)]
            first = next(as_completed(calls))
        finally:
            os.kill(pid, signal.SIGCONT)
    with refused("Calls of one kind"):
        first.result()
    assert first.exception().retry_seconds
    assert [each for each in calls if each.exception()] == [first]


def test_a_tasks_time(tmp_path):
    (tmp_path / "settings.toml").write_text("task_seconds = 1")
    with running(tmp_path) as appliance, Client.local("admin", appliance.home) as client:
        os.kill(pid := appliance.pid("intake"), signal.SIGSTOP)
        try:
            started = client.start_inspection(Upload("r.csv", (FOLDER / "reports/r07.csv").read_bytes()))
            time.sleep(1.5)
        finally:
            os.kill(pid, signal.SIGCONT)
        assert client.follow(started.id).error.reason in REASONS[row("A task's time")]


def test_a_deliverable():
    def table(columns, cells):
        rows = [[1] * columns] * -(-cells // columns)
        return Table(title="Wall", columns=[Column(name="mm")] * columns, rows=rows)

    with refused("A deliverable's table"):
        table(past("A deliverable's table"), 1)
    with refused("A deliverable's table"):
        table(1, past("A deliverable's table", 1))
    with refused("A chart"):
        Chart(
            kind="bar", title="Wall", categories=["a"] * past("A chart"), series={"mm": [1] * past("A chart")}
        )


def test_rotations_stop_while_the_key_file_and_a_checkpoint_can_still_be_read():
    marks = ("ab" * 32,) * (past("Recent backups") - 1)
    signer, head = Signer.first(bytes(32), b""), Checkpoint(10**9, "ab" * 32, timestamp(), landmarks=marks)
    for _ in range(past("Rotations") - 1):
        signer = signer.successor(head, until=head.time)
    with refused("Rotations"):
        signer.successor(head, until=head.time)
    key_file, record = signer.line.pem(), signer.sign(head)
    assert len(key_file) < past("A key file") and len(record) < past("A checkpoint")
    assert open_checkpoint(KeyLine.from_pem(key_file), record).size == head.size


def test_an_answer_in_a_review(client):
    unclassed = (FOLDER / "reports/r07.csv").read_bytes().replace(b"Service class;3", b";")
    task = client.follow(client.start_inspection(Upload("r.csv", unclassed), skip_summary=True).id)
    with refused("An answer or reason"):
        why = words(past("An answer or reason"))
        call(client, "Inspections/ReviewInspection", task=task.id, answers={"service_class": "3"}, why=why)


def test_an_answer_of_too_many_rows_says_that_it_was_cut(client):
    count = past("An answer's rows")
    data(client, b"pump,starts\n" + b"".join(b"P-%d,3\n" % number for number in range(count)))
    answer = call(client, "PlantData/GetDataAnswer", question="total starts by pump")
    assert len(answer.rows) == count - 1 and f"first {count - 1:,} rows" in str(answer)


def fill(capped, service, sql, rows):
    """All but the last of a count go straight into the store, since calls would take minutes."""
    with closing(sqlite3.connect(store_path(capped.home.services, service), timeout=30)) as db, db:
        db.executemany(sql, rows)


def test_a_full_conversation(capped, client):
    def ask(conversation=""):
        *_, last = call(client, "Answers/Ask", about={"question": "Why?"}, conversation=conversation)
        return last.answer.conversation

    conversation = ask()
    turns = [(number, conversation) for number in range(past("A conversation") - 3)]
    fill(capped, "workflow", "INSERT INTO turns VALUES (NULL, ?, ?, 'Why?', '', 0, 0, '')", turns)
    ask(conversation)
    with refused("A conversation"):
        ask(conversation)


def test_a_full_guide(capped, client):
    client.add_document(Upload("spill.md", b"# Oil spill\n\nEmergency procedure.\n\n1. Stop.\n2. Call.\n"))
    guide = call(client, "Guides/StartGuide", situation="oil spill")
    attach = upload("guides.AttachToGuide", GuideFile(guide=guide.id))
    with refused("A guide's photographs"):
        attach(client, picture(1) + bytes(past("A guide's photographs", 1)))
    for _ in range(past("A guide's photographs") - 1):
        guide = attach(client, picture(1))
    with refused("A guide's photographs"):
        attach(client, picture(1))
    facts = [GuideEntry(kind="fact", text="Wind")] * (past("A guide's log") - 2 - len(guide.entries))
    sql = "UPDATE guides SET guide = CAST(guide || ? AS BLOB) WHERE id = ?"  # Joined messages merge.
    fill(capped, "workflow", sql, [(Guide(entries=facts).SerializeToString(), guide.id)])
    call(client, "Guides/TellGuide", guide=guide.id, text="The wind has turned.")
    with refused("A guide's log"):
        call(client, "Guides/TellGuide", guide=guide.id, text="The wind has turned.")


def test_a_full_glossary(capped, client):
    entries = [[f"w{number}"] for number in range(past("The glossary") - 2)]
    fill(capped, "retrieval", """INSERT INTO glossary VALUES (?1, ?1, '["wall"]')""", entries)
    call(client, "Glossary/SetGlossaryEntry", phrase="shell", terms=["wall"])
    with refused("The glossary"):
        call(client, "Glossary/SetGlossaryEntry", phrase="skin", terms=["wall"])


def test_too_many_policies(capped, client):
    text = 'forbid (principal, action, resource) when { principal.roles.contains("nobody") };'
    policies = [(f"p{number}", text) for number in range(past("A site's policies") - 2)]
    fill(capped, "policy", "INSERT INTO site_policies VALUES (?, ?)", policies)
    call(client, "Policies/AddPolicy", name="last", text=text)
    with refused("A site's policies"):
        call(client, "Policies/AddPolicy", name="further", text=text)


def test_a_count(client):
    """Last, since it uses up a minute's allowance of new keys."""
    call(client, "Users/CreateUser", name="holder", roles=["engineer"])
    with refused("An account's API keys"):
        for number in range(past("An account's API keys")):
            time.sleep(0.1)
            call(client, "ApiKeys/IssueApiKey", name=f"n{number}", account="holder")
    assert number == past("An account's API keys") - 1
