"""Why a person should check a tag."""

from bundwall.v1.sheets_pb2 import SheetNode

SURE = 0.8
UNREAD = "Its tag is hard to read."
BY_ITS_TAG = "It was found by its tag, so its kind is a guess."
NO_TAG_READ = "No tag was read in it."
CONTESTED = "Its tag may belong to the symbol beside it."


def doubt(node: SheetNode, reason: str) -> None:
    node.doubt = f"{node.doubt} {reason}".strip()
