"""The limits that a site may change, in settings.toml. Services read them when they start."""

import tomllib
from dataclasses import dataclass, fields
from pathlib import Path

from bundwall.errors import InvalidInput, OverLimit

MEGABYTE = 1_000_000
_LAST_PORT = 65535


@dataclass(frozen=True)
class Settings:
    max_file_mb: int = 200
    max_pages: int = 2000
    parse_seconds: int = 600
    task_seconds: int = 1800
    concurrent_tasks: int = 4
    metrics_port: int = 0  # Not set: 9464 or, if that is taken, any free port.

    def check_size(self, name: str, size: int) -> None:
        if size > self.max_file_mb * MEGABYTE:
            raise OverLimit(
                "FILE_TOO_LARGE",
                f"{name} is larger than the limit of {self.max_file_mb} MB.",
                "Split the file, or raise max_file_mb in settings.toml.",
            )


def load_settings(path: Path) -> Settings:
    if not path.exists():
        return Settings()
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InvalidInput("BAD_SETTINGS", f"{path} is not valid TOML: {error}.") from error
    known = {field.name: field.type for field in fields(Settings)}
    for name, value in values.items():
        if name not in known:
            raise InvalidInput(
                "BAD_SETTINGS", f"{path} has an unknown setting, {name}.", f"Known: {', '.join(known)}."
            )
        if type(value) is not known[name] or (type(value) is int and value < 1):
            wanted = "a whole number of at least 1" if known[name] is int else "text in quotes"
            raise InvalidInput("BAD_SETTINGS", f"In {path}, {name} must be {wanted}.")
        if name.endswith("_port") and value > _LAST_PORT:
            raise InvalidInput("BAD_SETTINGS", f"In {path}, {name} must be at most {_LAST_PORT}.")
    return Settings(**values)
