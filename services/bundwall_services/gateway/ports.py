"""Takes the gateway's ports: the one that the site chose, or the usual one, or else any that is free."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from bundwall.errors import NotReady
from bundwall.runtime.systemd import under_systemd
from bundwall.settings import Settings

Listener = TypeVar("Listener")

LOOPBACK = "127.0.0.1"


class Port(NamedTuple):
    serves: str
    setting: str
    usual: int
    # Under systemd it never gives way: the firewall opens this port alone, or Prometheus looks only there.
    expected: bool = True

    def take(self, settings: Settings, host: str, listen: Callable[[int], Listener]) -> Listener:
        chosen = getattr(settings, self.setting)
        is_fixed = chosen or (self.expected and under_systemd())
        for number in [chosen or self.usual] if is_fixed else [self.usual, 0]:
            try:
                return listen(number)
            except (OSError, RuntimeError) as error:  # The latter is gRPC's, which gives no cause.
                cause = getattr(error, "strerror", "the port is taken, or the address is not this machine's")
        also = " or plant_address" if host == settings.plant_address else ""
        raise NotReady(
            "PORT_TAKEN",
            f"{self.serves} cannot be served on {address(host, chosen or self.usual)}: {cause}.",
            f"Free that port, or change {self.setting}{also} in settings.toml.",
        )


METRICS = Port("The metrics", "metrics_port", 9464)  # As in monitoring/prometheus.yml.
PLANT_CLIENTS = Port("Plant clients", "grpc_port", 9443)
PLANT_CONSOLE = Port("The console", "console_port", 8443)
LOCAL_CONSOLE = Port("The console", "console_port", 8080, expected=False)


def address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
