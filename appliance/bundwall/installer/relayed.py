"""The relay's routes, from the peers that a site names and the certificate files beside them."""

from collections.abc import Mapping
from pathlib import Path

from bundwall.errors import InvalidInput
from bundwall.installer.site import Peer
from bundwall.relay import Route


def relay_routes(peers: Mapping[str, Peer]) -> list[Route]:
    return [_route(name, peer, peer.relay) for name, peer in peers.items() if peer.relay]


def _route(name: str, peer: Peer, kind: str) -> Route:
    try:
        authority, client = (
            Path(path).read_text(encoding="utf-8-sig") if path else ""
            for path in (peer.authority, peer.client_certificate)
        )
        address = str(peer.address)
        route = Route(name, kind, address, peer.port, peer.certified_as or address, authority, client)
        route.tls()
    except (OSError, ValueError, TypeError) as error:
        unreadable = getattr(error, "filename", None)
        cause = f"{unreadable} cannot be read" if unreadable else "one of its files is not as it should be"
        raise InvalidInput(
            "BAD_SITE",
            f"peers.{name} is refused: {cause}.",
            "authority is a certificate in PEM form, and client_certificate is one followed by its"
            " unencrypted key. Nothing was changed.",
        ) from None
    return route
