"""Services as plain processes, for --unconfined."""

from bundwall.files import write_private
from bundwall.home import Home, models_folder
from bundwall.launcher import layout
from bundwall.launcher.environment import (
    OPENVINO_CONSENT,
    Launch,
    Places,
    python_command,
    service_environment,
)
from bundwall.launcher.watch_plan import WatchPlan


class Unconfined:
    def __init__(self, home: Home) -> None:
        self._home = home
        self.plan = WatchPlan(not_watched=["every service", "the rest of the host"])

    def launch(self, service: str) -> Launch:
        home = self._home
        places = Places(
            home=layout.scratch(home) / service,
            state=home.service_state(service),
            credentials=home.keys,
            sockets=home.sockets,
            settings=home.settings,
            models=models_folder(),
            watch=layout.watch_folder(home),
        )
        write_private(places.home / OPENVINO_CONSENT, b"0")
        return Launch(python_command(f"bundwall_services.{service}"), service_environment(service, places))
