"""What a snapshot may hold. The command leaves the rest out, and the appliance refuses it."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from bundwall.errors import InvalidInput, OverLimit
from bundwall.settings import MEGABYTE
from bundwall.workspace_paths import is_workspace_path

MOST_FILES, MOST_BYTES, LARGEST_FILE = 5000, 20 * MEGABYTE, 2 * MEGABYTE
NOT_SOURCE = "it belongs to a tool"
TOO_LARGE = f"it is over {LARGEST_FILE // MEGABYTE} MB"
_TOOLS = (".git", ".hg", ".svn", ".venv", ".tox", "node_modules", "__pycache__", ".*_cache", ".hypothesis")
_SECRETS = (
    *(".env", ".env.*", "*.env", ".envrc", ".netrc", ".pypirc", ".npmrc", ".pgpass", ".htpasswd"),
    *(".ssh", ".aws", ".gnupg", ".git-credentials", "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.kdbx", "*.tfstate", "credentials", "credentials.json"),
    *("secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml"),
)


def check_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise InvalidInput("NOT_A_FOLDER", f"{folder} is not a folder.", "Name the repository's folder.")


def why_left_out(path: str) -> str:
    """Empty if it may be sent, and written."""
    if not is_workspace_path(path):
        return "it is not a plain path inside the folder"
    for reason, patterns in ((NOT_SOURCE, _TOOLS), ("it may hold secrets", _SECRETS)):
        if any(fnmatchcase(part, pattern) for part in path.lower().split("/") for pattern in patterns):
            return reason
    return ""


def checked_files(offered: Iterable[tuple[str, bytes]]) -> dict[str, bytes]:
    """Stops reading at the first file that is past a limit."""
    files, size = {}, 0
    for count, (path, content) in enumerate(offered, 1):
        if reason := why_left_out(path) or TOO_LARGE * (len(content) > LARGEST_FILE):
            raise InvalidInput("BAD_PATH", f"{path[:200]!r} cannot be sent: {reason}.", "Leave it out.")
        if count > MOST_FILES or (size := size + len(content)) > MOST_BYTES:
            raise OverLimit(
                "REPOSITORY_TOO_LARGE",
                f"The folder has more than {MOST_FILES:,} files or {MOST_BYTES // MEGABYTE} MB.",
                "Name a folder inside it, or list its data and build output in .gitignore.",
            )
        files[path] = content
    return files
