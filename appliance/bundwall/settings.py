"""The limits that a site may change, in settings.toml. Services read them when they start."""

import ipaddress
import re
import tomllib
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from urllib.parse import urlsplit

from bundwall.errors import InvalidInput, OverLimit
from bundwall.saved_text import as_text

MEGABYTE = 1_000_000
_HOST = re.compile(r"([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)*[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?")
_LAST_PORT = 65535


@dataclass(frozen=True)
class Settings:
    max_file_mb: int = 200
    max_table_file_mb: int = 2000
    max_pages: int = 2000
    parse_seconds: int = 600
    task_seconds: int = 1800
    concurrent_tasks: int = 4
    sandbox: str = "bubblewrap"  # Or "docker".
    docker_socket: str = "/run/docker.sock"
    concurrent_sandboxes: int = 4
    sandbox_memory_mb: int = 256
    sandbox_cpus: int = 1
    sandbox_processes: int = 64
    sandbox_seconds: int = 30
    sandbox_output_kb: int = 64
    sandbox_disk_mb: int = 64
    sandbox_returned_mb: int = 32
    sql_memory_mb: int = 1000
    sql_seconds: int = 60
    min_password_length: int = 12
    lockout_attempts: int = 5
    lockout_minutes: int = 15
    session_idle_minutes: int = 30
    session_hours: int = 12
    link_minutes: int = 10
    calls_per_minute: int = 20_000  # For each account.
    api_calls_per_minute: int = 600  # For each account, through the OpenAI-compatible API.
    failed_sign_ins_per_minute: int = 30  # For each address.
    plant_address: str = ""  # The IP address that faces the plant; 0.0.0.0 for all. Unset, none does.
    plant_names: str = ""  # The host names by which the plant reaches it, separated by commas.
    grpc_port: int = 0  # Unset: 9443 if it is free, else any.
    console_port: int = 0  # Unset: 8080, or 8443 if it faces the plant, if that is free; else any.
    metrics_port: int = 0  # Not set: 9464 or, if that is taken, any free port.
    otlp_endpoint: str = ""  # An OpenTelemetry collector on loopback, as 127.0.0.1:4317. Unset: no spans.

    def server_names(self) -> list[str]:
        """The names and addresses in the server's certificate. Clients are told the first."""
        if not self.plant_address:
            return []
        try:
            address = ipaddress.ip_address(self.plant_address)
        except ValueError:
            raise InvalidInput(
                "BAD_SETTINGS",
                f"plant_address must be an IP address, not {self.plant_address!r}.",
                "Host names go in plant_names.",
            ) from None
        names = self.plant_names.lower().replace(",", " ").split()
        for name in names:
            if not _HOST.fullmatch(name):
                raise InvalidInput("BAD_SETTINGS", f"In plant_names, {name!r} is not a host name.")
        if address.is_unspecified and not names:
            raise InvalidInput(
                "BAD_SETTINGS",
                f"With plant_address {address}, the appliance cannot tell how the plant reaches it.",
                "List its host names or addresses in plant_names.",
            )
        names += [] if address.is_unspecified else [str(address)]
        names += ["localhost"] if address.is_unspecified or address.is_loopback else []
        return list(dict.fromkeys(names))

    def check_size(self, name: str, size: int) -> None:
        if size > self.max_file_mb * MEGABYTE:
            raise OverLimit(
                "FILE_TOO_LARGE",
                f"{name} is larger than the limit of {self.max_file_mb} MB.",
                "Split the file, or raise max_file_mb in settings.toml.",
            )


def collector_target(endpoint: str) -> str:
    """For gRPC, in a form that needs no name lookup."""
    with suppress(ValueError):
        parts = urlsplit(endpoint if "//" in endpoint else f"//{endpoint}", scheme="http")
        address = ipaddress.ip_address("127.0.0.1" if parts.hostname == "localhost" else parts.hostname or "")
        if address.is_loopback and parts.port and parts.scheme == "http" and parts.path in ("", "/"):
            return f"ipv4:{address}:{parts.port}" if address.version == 4 else f"ipv6:[::1]:{parts.port}"
    raise InvalidInput(
        "BAD_SETTINGS",
        f"otlp_endpoint must be a loopback address and port, not {endpoint!r}.",
        "Run the collector on this machine, and name its plain gRPC port, such as 127.0.0.1:4317.",
    )


def load_settings(path: Path) -> Settings:
    if not path.exists():
        return Settings()
    try:
        values = tomllib.loads(as_text(path.read_bytes()))
    except (ValueError, RecursionError) as error:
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
    settings = Settings(**values)
    if settings.sandbox not in ("bubblewrap", "docker"):
        raise InvalidInput("BAD_SETTINGS", f'In {path}, sandbox must be "bubblewrap" or "docker".')
    settings.server_names()
    if settings.otlp_endpoint:
        collector_target(settings.otlp_endpoint)
    return settings
