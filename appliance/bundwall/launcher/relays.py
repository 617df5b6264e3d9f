"""The relay under `bundwall up`. No ruleset stands around the host, so nothing counts its bytes, and each
receipt names its peers among what was not watched."""

from dataclasses import replace

from bundwall.home import Home
from bundwall.launcher.watch_plan import WatchPlan
from bundwall.peers import relay_socket
from bundwall.relay import Route, open_relay


async def open_relays(home: Home, plan: WatchPlan) -> WatchPlan:
    """They last as long as the event loop. Returns the plan that owns up to them."""
    unwatched = []
    for route in _routes(home):
        relay_socket(home.sockets, route.kind).parent.mkdir(parents=True)
        await open_relay(route, home.sockets)
        unwatched.append(f"what is sent to the named peer {route.name} at {route.address} port {route.port}")
    return replace(plan, not_watched=[*plan.not_watched, *unwatched])


def _routes(home: Home) -> list[Route]:
    if not (path := home.root / "peers.toml").exists():
        return []
    from bundwall.installer.relayed import relay_routes  # They import pydantic, which would slow every start.
    from bundwall.installer.site import load_peers

    return relay_routes(load_peers(path))
