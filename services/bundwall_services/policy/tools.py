"""Which job may call which tool, and each tool's arguments. A new job or tool is a line in a table here."""

from collections.abc import Iterable
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, model_validator
from pydantic_core import PydanticCustomError

from bundwall.workspace_paths import is_workspace_path

OUTSIDE_WORKSPACE = "outside_workspace"


def _inside_workspace(path: str) -> str:
    if not is_workspace_path(path):
        raise PydanticCustomError(OUTSIDE_WORKSPACE, "it is not a plain path inside the workspace")
    return path


WorkspacePath = Annotated[str, AfterValidator(_inside_workspace)]
WorkspacePathOrAll = Annotated[str, AfterValidator(lambda path: path and _inside_workspace(path))]
Text = Annotated[str, Field(min_length=1, max_length=4000)]
Name = Annotated[str, Field(max_length=300)]
Number = Annotated[int, Field(ge=1, le=10_000_000)]
Sha256 = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


class Arguments(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    def resources(self) -> Iterable[str]:
        """The names of what the user must be able to read. A service that owns data also asks for itself."""
        return ()


class Search(Arguments):
    query: Text
    collection: Name = ""
    top: Annotated[int, Field(ge=1, le=100)] = 10


class Read(Arguments):
    document: Text  # "documents/ID", or the name of a document or attachment.
    pages: Annotated[list[Number], Field(max_length=2000)] = []

    def resources(self) -> Iterable[str]:
        return [self.document] if self.document.startswith("documents/") else []


class Calculate(Arguments):
    expression: Text
    unit: Name = ""


class ListFiles(Arguments):
    path: WorkspacePathOrAll = ""


class ReadFile(Arguments):
    path: WorkspacePath
    first_line: Number = 1
    last_line: Number | None = None


class WriteFile(Arguments):
    path: WorkspacePath
    content: Annotated[str, Field(max_length=4_000_000)]


class WriteOffice(Arguments):
    path: WorkspacePath
    title: Name = ""
    content: JsonValue = None


class Input(Arguments):
    holder: Text
    sha256: Sha256


class RunTests(Arguments):
    """As bundwall.executions.tool_use gives them."""

    entry: WorkspacePathOrAll
    files: Annotated[dict[WorkspacePath, Sha256], Field(max_length=10_000)]
    inputs: Annotated[dict[Annotated[str, Field(pattern=r"^\w[\w.-]{0,59}$")], Input], Field(max_length=1000)]
    seconds: int

    def resources(self) -> Iterable[str]:
        return {file.holder for file in self.inputs.values()}

    @model_validator(mode="after")
    def _files_can_all_exist(self) -> Self:
        folders = {path[:end] for path in self.files for end, letter in enumerate(path) if letter == "/"}
        if not folders.isdisjoint(self.files):
            raise ValueError("one path is both a file and a folder")
        return self


class RunCode(RunTests):
    @model_validator(mode="after")
    def _entry_is_given(self) -> Self:
        if self.entry not in self.files:
            raise ValueError("entry is not among the files")
        return self


TOOLS: dict[str, type[Arguments]] = {
    "search": Search,
    "read": Read,
    "ocr": Read,
    "calculate": Calculate,
    "list_files": ListFiles,
    "read_file": ReadFile,
    "write_file": WriteFile,
    "write_docx": WriteOffice,
    "write_xlsx": WriteOffice,
    "write_pptx": WriteOffice,
    "run_code": RunCode,
    "run_tests": RunTests,
    "run_sql": RunCode,
}

_WORKSPACE = ("list_files", "read_file", "write_file", "run_code", "run_tests")
_OFFICE = ("write_docx", "write_xlsx", "write_pptx")
JOBS: dict[str, tuple[str, ...]] = {
    "request": ("search", "read", "ocr", "calculate", *_WORKSPACE, *_OFFICE),
    "code": _WORKSPACE,
    "exec": ("run_code",),
    "data": ("run_sql", "search", "read", "calculate", *_OFFICE),
}


def needed_action(job: str, tool: str) -> str:
    return "data.ask" if job == "data" and tool in ("run_sql", "search") else "task.start"
