"""The only folders from which a tool may read a file."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bundwall.errors import Denied, InvalidInput


class Folders:
    """The `secret` ones hold credentials, and stay closed even inside an open folder."""

    def __init__(self, opened: Sequence[Path], secret: Sequence[Path]) -> None:
        self.opened = [folder.expanduser().resolve() for folder in opened]
        self._secret = [folder.resolve() for folder in secret]
        for folder in self.opened:
            if not folder.is_dir():
                raise InvalidInput("NO_SUCH_FOLDER", f"{folder} is not a folder.")

    @contextmanager
    def pinned(self, path: str) -> Iterator[Path]:
        """The file that was checked, whatever its links point to by the time it is read."""
        for folder in self.opened:
            with ExitStack() as stack:
                try:
                    descriptor = os.open(folder / path, os.O_PATH)
                except (OSError, ValueError):
                    continue
                stack.callback(os.close, descriptor)
                file = Path(f"/proc/self/fd/{descriptor}")
                if file.is_file() and self._is_open(file.readlink()):
                    yield file
                    return
        raise Denied(
            "NOT_IN_OPEN_FOLDERS",
            f"{path!r} is not a file in the open folders.",
            f"They are: {', '.join(map(str, self.opened))}.",
        )

    def _is_open(self, real: Path) -> bool:
        return any(map(real.is_relative_to, self.opened)) and not any(map(real.is_relative_to, self._secret))
