"""What an outsider needs to check the ledger's word, with no appliance running."""

from bundwall.proof.verifier import Verified, verify_packet

__all__ = ["Verified", "verify_packet"]
