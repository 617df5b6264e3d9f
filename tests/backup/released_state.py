"""A small state of each release, beside what it showed. `make released-state` writes this release's.
Its keys and credentials guard nothing."""

import json
import sys
import tarfile
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from bundwall.client import Client, Upload
from bundwall.proof import verify_packet
from bundwall.records import sha256
from bundwall.sample import FOLDER, OPERATIONS
from bundwall.v1 import answers_pb2, data_pb2, documents_pb2, drawings_pb2, guides_pb2, tasks_pb2, users_pb2
from bundwall.v1.ledger_pb2 import GetKeyRequest
from bundwall.v1.search_pb2 import SearchRequest
from tests.driver import Appliance, eventually, running
from tests.soak.crash_work import SIGNER, approve, start

STATES = Path(__file__).with_name("states")
LARGEST = 400_000
QUERIES = ("how long can a leak clamp stay on", "severe bleeding", "minimum thickness of piping")
TOTALS = "total starts by pump"
_DRAWING = b"""<PlantModel>
<Drawing Name="D-1"><Extent><Min X="0" Y="0"/><Max X="400" Y="30"/></Extent></Drawing>
<Equipment ID="p" TagName="P-101" ComponentClass="CentrifugalPump">
<Position><Location X="20" Y="10"/></Position></Equipment>
<PipingNetworkSystem><PipingNetworkSegment ID="s">
<CenterLine><Coordinate X="24" Y="10"/><Coordinate X="60" Y="10"/></CenterLine>
<PipingComponent ID="v" TagName="HV-7" ComponentClass="GateValve">
<Position><Location X="60" Y="10"/></Position></PipingComponent>
<Connection FromID="p" ToID="v"/></PipingNetworkSegment></PipingNetworkSystem></PlantModel>"""


def observe(appliance):
    """What its users see. Each part is a list, to which later work only adds."""
    admin, engineer, viewer = (Client(appliance.channel(name)) for name in ("admin", "engineer", "viewer"))
    key = admin.audit.GetKey(GetKeyRequest()).pem.encode()
    tasks = engineer.tasks.ListTasks(tasks_pb2.ListTasksRequest(page_size=100)).tasks
    packets = {
        task.id: engineer.download(task.id, "packet.zip") for task in tasks if "packet.zip" in task.files
    }
    for packet in packets.values():
        verify_packet(packet, key)
    documents = admin.documents.ListDocuments(documents_pb2.ListDocumentsRequest()).documents
    users = admin.users.ListUsers(users_pb2.ListUsersRequest()).users
    guides = viewer.guides.ListGuides(guides_pb2.ListGuidesRequest()).guides
    conversations = viewer.answers.ListConversations(answers_pb2.ListConversationsRequest()).conversations
    drawing = engineer.drawings.GetDrawing(drawings_pb2.DrawingRequest(name="loop.xml"))
    return {
        "searches": [[query, *_best_hit(viewer, query)] for query in QUERIES],
        "documents": [[each.id, each.name, each.status, each.sha256] for each in documents],
        "tasks": [[each.id, each.state, each.headline, sorted(each.files.values())] for each in tasks],
        "packets": [[task, sha256(packet)] for task, packet in packets.items()],
        "accounts": [[each.name, [*each.roles], [*each.posts], [*each.collections]] for each in users],
        "guides": [[each.id, each.situation] for each in guides],
        "conversations": [[each.id, each.title] for each in conversations],
        "plant data": appliance.json("data", "ask", TOTALS, account="engineer")["rows"],
        "drawings": [[node.id, node.kind, node.tag] for sheet in drawing.sheets for node in sheet.nodes],
    }


def _best_hit(client, query):
    def search():
        found = client.search.SearchPassages(SearchRequest(query=query))
        return not found.cautions and found.hits[0].evidence

    evidence = eventually(search)
    return evidence.document, evidence.quote


def _fill(appliance):
    admin, engineer, viewer = (Client(appliance.channel(name)) for name in ("admin", "engineer", "viewer"))
    for unneeded in (FOLDER / OPERATIONS).glob("TBR-[EO]*"):
        admin.documents.RemoveDocument(documents_pb2.DocumentRequest(name=unneeded.name))
    task = approve(Client(appliance.channel(SIGNER)), engineer.follow(start(engineer, 7702).id))
    engineer.follow(task.id)
    unclassed = (FOLDER / "reports/r07.csv").read_bytes().replace(b"Service class;3", b";")
    waiting = engineer.start_inspection(Upload("unclassed.csv", unclassed.replace(b"7702", b"7703")))
    assert engineer.follow(waiting.id).state == "review"
    pumps = Upload("pumps.csv", b"pump,starts\nP-1,3\nP-2,5\n")
    engineer.upload(engineer.plant_data.AddData, data_pb2.AddDataRequest(), pumps)
    engineer.upload(
        engineer.drawings.AddDrawing, drawings_pb2.AddDrawingRequest(), Upload("loop.xml", _DRAWING)
    )
    viewer.guides.StartGuide(guides_pb2.StartGuideRequest(situation="severe bleeding"))
    appliance.run("ask", "How long can a temporary repair stay on?", account="viewer")


def _anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def write_state():
    """By way of a backup, which leaves out logs and caches. Unlike gzip, xz finds a packet's twin files."""
    packed = STATES / f"{version('bundwall')}.txz"
    with TemporaryDirectory() as scratch:
        state, copy, backup, secret = (Path(scratch, name) for name in ("state", "copy", "backup", "secret"))
        secret.write_text("It guards nothing.")
        with running(state, "--sample") as appliance:
            _fill(appliance)
            seen = observe(appliance)
            assert all(seen.values()), seen
            appliance.run("backup", "--out", backup, "--passphrase-file", secret)
        Appliance(copy).run("restore", backup, "--passphrase-file", secret)
        for path in filter(Path.is_file, copy.rglob("*")):
            own = (scratch, Path.cwd(), Path.home())
            assert not any(f"{each}/".encode() in path.read_bytes() for each in own), f"a path is in {path}"
        with tarfile.open(packed, "w:xz") as tar:
            tar.add(copy, ".", filter=_anonymous)
    packed.with_suffix(".json").write_text(json.dumps(seen, indent=1) + "\n")
    if (size := packed.stat().st_size) > LARGEST:
        sys.exit(f"{packed} has {size:,} bytes, which is more than {LARGEST:,}.")


if __name__ == "__main__":
    write_state()
