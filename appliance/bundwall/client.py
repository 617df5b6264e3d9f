"""The typed client of an appliance's public API. Its calls raise `bundwall.errors`. See docs/clients.md."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

import grpc
from google.protobuf.message import Message

from bundwall.errors import Unauthenticated, Unavailable
from bundwall.files import write_private
from bundwall.home import ADMIN, Home
from bundwall.runtime.channel import open_channel
from bundwall.runtime.paging import all_pages
from bundwall.runtime.transfer import join, split
from bundwall.saved_text import sendable
from bundwall.settings import MEGABYTE, Settings
from bundwall.topology import LOCAL, socket_path
from bundwall.v1.appliance_pb2 import GetStatusRequest
from bundwall.v1.code_pb2 import StartChangeRequest
from bundwall.v1.documents_pb2 import AddDocumentRequest, AddDocumentResponse
from bundwall.v1.intake_pb2 import Document
from bundwall.v1.requests_pb2 import FreeRequestOnFiles
from bundwall.v1.tasks_pb2 import (
    DownloadFileRequest,
    GetTaskRequest,
    StartInspectionRequest,
    Task,
    TaskEvent,
    WatchTaskRequest,
)
from bundwall.v1.transfer_pb2 import Chunk

if TYPE_CHECKING:
    from bundwall.v1 import (
        answers_pb2_grpc,
        api_keys_pb2_grpc,
        appliance_pb2_grpc,
        backups_pb2_grpc,
        clients_pb2_grpc,
        code_pb2_grpc,
        data_pb2_grpc,
        documents_pb2_grpc,
        drawings_pb2_grpc,
        equipment_pb2_grpc,
        executor_pb2_grpc,
        glossary_pb2_grpc,
        guides_pb2_grpc,
        ledger_pb2_grpc,
        media_pb2_grpc,
        models_pb2_grpc,
        pages_pb2_grpc,
        permissions_pb2_grpc,
        policies_pb2_grpc,
        requests_pb2_grpc,
        retention_pb2_grpc,
        rules_pb2_grpc,
        search_pb2_grpc,
        sessions_pb2_grpc,
        sovereignty_pb2_grpc,
        tasks_pb2_grpc,
        templates_pb2_grpc,
        users_pb2_grpc,
        workings_pb2_grpc,
    )

__all__ = ["Client", "Upload", "all_pages", "connect"]

Response = TypeVar("Response")
_UPLOAD_SECONDS = 3600  # The appliance's own limit on parsing is the one that counts.
_RECONNECT_SECONDS = 30
_NOT_DRAFTS = ("input", "packet.zip", "task.json")


class Upload(NamedTuple):
    """A file that is in memory."""

    name: str
    content: bytes


class Client:
    """Each public service is an attribute. The methods do what takes more than one plain call."""

    answers: answers_pb2_grpc.AnswersStub
    api_keys: api_keys_pb2_grpc.ApiKeysStub
    appliance: appliance_pb2_grpc.ApplianceStub
    audit: ledger_pb2_grpc.AuditStub
    backups: backups_pb2_grpc.BackupsStub
    clients: clients_pb2_grpc.ClientsStub
    code: code_pb2_grpc.CodeStub
    credentials: users_pb2_grpc.CredentialsStub
    directory: sessions_pb2_grpc.DirectoryStub
    document_pages: pages_pb2_grpc.DocumentPagesStub
    documents: documents_pb2_grpc.DocumentsStub
    drawings: drawings_pb2_grpc.DrawingsStub
    equipment: equipment_pb2_grpc.EquipmentStub
    glossary: glossary_pb2_grpc.GlossaryStub
    groups: users_pb2_grpc.GroupsStub
    guides: guides_pb2_grpc.GuidesStub
    inspections: tasks_pb2_grpc.InspectionsStub
    media: media_pb2_grpc.MediaStub
    models: models_pb2_grpc.ModelsStub
    permissions: permissions_pb2_grpc.PermissionsStub
    plant_data: data_pb2_grpc.PlantDataStub
    policies: policies_pb2_grpc.PoliciesStub
    quarantine: search_pb2_grpc.QuarantineStub
    report_pages: pages_pb2_grpc.ReportPagesStub
    requests: requests_pb2_grpc.RequestsStub
    retention: retention_pb2_grpc.RetentionStub
    rules: rules_pb2_grpc.RulesStub
    sandbox: executor_pb2_grpc.SandboxStub
    search: search_pb2_grpc.SearchStub
    sessions: sessions_pb2_grpc.SessionsStub
    sovereignty: sovereignty_pb2_grpc.SovereigntyStub
    tasks: tasks_pb2_grpc.TasksStub
    templates: templates_pb2_grpc.TemplatesStub
    users: users_pb2_grpc.UsersStub
    workings: workings_pb2_grpc.WorkingsStub

    def __init__(self, channel: grpc.Channel) -> None:
        self.channel = channel

    if not TYPE_CHECKING:  # Else a misspelt attribute would pass the type check.

        def __getattr__(self, name: str) -> object:
            """Makes a stub when it is first used: importing them all would slow every command."""
            if name not in Client.__annotations__:
                raise AttributeError(f"Client has no attribute {name!r}")
            module, _, stub = Client.__annotations__[name].partition(".")
            setattr(self, name, getattr(import_module(f"bundwall.v1.{module}"), stub)(self.channel))
            return getattr(self, name)

    @classmethod
    def local(cls, account: str = ADMIN, home: Home | None = None) -> Self:
        """On the appliance's own machine, with an account's saved credential."""
        return cls(connect(account, home))

    @classmethod
    def remote(cls, folder: Path | str) -> Self:
        """Over mutual TLS, with the folder that `bundwall clients issue` wrote."""
        from bundwall.remote import connect_remote  # Local commands need not load the X.509 library.

        return cls(connect_remote(Path(folder)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.channel.close()

    def start_inspection(
        self,
        report: Path | str | Upload,
        *,
        request_id: str = "",
        collection: str = "",
        skip_summary: bool = False,
    ) -> Task:
        """Returns once the report is stored. With the same request_id, a retry returns the same task."""
        first = StartInspectionRequest(
            request_id=request_id, collection=collection, skip_summary=skip_summary
        )
        return self.upload(self.inspections.StartInspection, first, report)

    def start_request(
        self,
        text: str,
        files: Sequence[Path | str | Upload] = (),
        *,
        kind: str = "",
        collection: str = "",
        request_id: str = "",
    ) -> Task:
        """A request in your own words. Returns once its files are stored."""
        uploads = [file if isinstance(file, Upload) else self.load(Path(file)) for file in files]
        first = FreeRequestOnFiles(text=text, kind=kind, collection=collection, request_id=request_id)
        pieces = (FreeRequestOnFiles(attachment=chunk) for upload in uploads for chunk in split(*upload))
        return self.requests.StartRequestOnFiles(chain([first], pieces), timeout=_UPLOAD_SECONDS)

    def start_change(self, request: str, files: Mapping[str, bytes], **options: Any) -> Task:
        """On the files of `take_snapshot`. The options are the other fields of StartChangeRequest."""
        pieces = (StartChangeRequest(files={path: content}) for path, content in files.items())
        first = StartChangeRequest(request=request, **options)
        return self.code.StartChange(chain([first], pieces), timeout=_UPLOAD_SECONDS)

    def add_document(self, file: Path | str | Upload, collection: str = "") -> AddDocumentResponse:
        return self.upload(self.documents.AddDocument, AddDocumentRequest(collection=collection), file)

    def read_file(self, file: Path | str | Upload) -> Document:
        """What the parser sees. Nothing is stored."""
        return self.upload(self.documents.ReadFile, Chunk(), file)

    def upload(self, rpc: Callable[..., Response], first: Message, file: Path | str | Upload) -> Response:
        """Sends a file to any RPC that takes a stream of chunks. `first` holds the request's other fields."""
        chunks = split(*(file if isinstance(file, Upload) else self.load(Path(file))))
        return rpc(_requests(first, chunks), timeout=_UPLOAD_SECONDS)

    def follow(
        self, task_id: str, on_event: Callable[[TaskEvent], object] = lambda event: None, after: int = 0
    ) -> Task:
        """Until the task waits for a person or ends. Picks up where it was if the connection breaks."""
        give_up = None
        while True:
            try:
                for event in self.tasks.WatchTask(WatchTaskRequest(task=task_id, after=after)):
                    on_event(event)
                    after, give_up = event.number, None
                return self.tasks.GetTask(GetTaskRequest(task=task_id))
            except Unavailable:
                give_up = give_up or time.monotonic() + _RECONNECT_SECONDS
                if time.monotonic() > give_up:
                    raise
                time.sleep(0.2)

    def download(self, task_id: str, name: str) -> bytes:
        """One of Task.files, checked against its hash."""
        return join(self.tasks.DownloadFile(DownloadFileRequest(task=task_id, name=name)))[1]

    def save_files(self, task: Task, folder: Path | str) -> list[Path]:
        """What the job made, such as a note, a workbook and scan crops."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        paths = {name: Path(folder, name) for name in sorted(task.files) if name not in _NOT_DRAFTS}
        for name, path in paths.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(self.download(task.id, name))
        return list(paths.values())

    def save_credential(self, account: str, home: Home) -> None:
        """Issues one for `Client.local` and --as. The account's earlier one stops working."""
        from bundwall.v1.users_pb2 import IssueCredentialRequest

        issued = self.credentials.IssueCredential(IssueCredentialRequest(user=account))
        write_private(home.credential(account), issued.token.encode())

    def load(self, path: Path, name: str = "") -> Upload:
        """Refuses an oversized file without reading it all. The appliance checks again."""
        name = sendable(name or path.name)
        with path.open("rb") as file:
            content = file.read(MEGABYTE + 1)
            if len(content) > MEGABYTE:  # The smallest limit that a site can set.
                limits = Settings(max_file_mb=self.appliance.GetStatus(GetStatusRequest()).max_file_mb)
                limits.check_size(name, path.stat().st_size)
                content += file.read((limits.max_file_mb - 1) * MEGABYTE)
                limits.check_size(name, len(content))
        return Upload(name, content)


def connect(account: str = ADMIN, home: Home | None = None) -> grpc.Channel:
    """The channel of `Client.local`, for use with any stub."""
    home = home or Home.from_environment()
    socket = socket_path(home.sockets, LOCAL, "gateway")
    if not socket.parent.exists():
        raise Unavailable(
            "NOT_RUNNING", f"No appliance is running in {home.root}.", "Start one with `bundwall up`."
        )
    credential = home.credential(account)
    if not credential.exists():
        raise Unauthenticated(
            "NO_CREDENTIAL",
            f"There is no saved credential for {account}.",
            f"An administrator makes one with `bundwall users add {account}`.",
        )
    token = credential.read_text(encoding="ascii", errors="ignore").strip()
    return open_channel(socket, "gateway", patient=False, headers=[("authorization", f"Bearer {token}")])


def _requests(first: Message, chunks: Iterator[Chunk]) -> Iterator[Message]:
    if isinstance(first, Chunk):
        yield from chunks
        return
    field = next(field.name for field in first.DESCRIPTOR.fields if field.message_type is Chunk.DESCRIPTOR)
    for number, chunk in enumerate(chunks):
        request = type(first)(**{field: chunk})
        if number == 0:
            request.MergeFrom(first)
        yield request
