"""Just past each limit of docs/limits.md, on a real appliance: a quick, clear refusal, and nothing dies."""

import io
import re
import resource
import struct
import time
import wave
import zipfile
from contextlib import contextmanager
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
from bundwall.proof.archive import pack
from bundwall.v1.data_pb2 import AddDataRequest
from bundwall.v1.drawings_pb2 import AddDrawingRequest
from bundwall.v1.media_pb2 import ReadPictureRequest, ReadRecordingRequest
from bundwall.v1.transfer_pb2 import Chunk
from tests.driver import Appliance, eventually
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


def test_a_count(client):
    """Last, since it uses up a minute's allowance of new keys."""
    call(client, "Users/CreateUser", name="holder", roles=["engineer"])
    with refused("An account's API keys"):
        for number in range(past("An account's API keys")):
            time.sleep(0.1)
            call(client, "ApiKeys/IssueApiKey", name=f"n{number}", account="holder")
    assert number == past("An account's API keys") - 1
