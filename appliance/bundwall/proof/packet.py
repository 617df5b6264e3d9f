"""What holds for every kind of packet: the zip, the ledger's proof, the seal and the members."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from bundwall.errors import BundwallError, NotReady
from bundwall.proof.archive import Archive, fault
from bundwall.proof.checkpoint import Checkpoint, open_checkpoint
from bundwall.proof.inclusion import Entry, read_proof
from bundwall.proof.key_line import KeyLine
from bundwall.proof.manifest import FORMAT, MANIFEST, PROOF, SEALED, seal_facts
from bundwall.proof.merkle import root_from_path
from bundwall.records import canonical_json, salted, sha256

LATER_RELEASE = "Check the packet with a later release."
# Only these two are unpacked before anything vouches for them.
_LARGEST_MANIFEST = 1_000_000
_LARGEST_PROOF = 32_000_000


@dataclass(frozen=True)
class Packet:
    """Its members are those that the appliance sealed."""

    kind: str
    task: str
    salt: str
    members: Mapping[str, bytes]
    entries: Sequence[Entry]
    checkpoint: Checkpoint

    def member(self, name: str) -> bytes:
        if name not in self.members:
            raise fault("MISSING_MEMBER", name, "is missing")
        return self.members[name]

    def recorded_by(self, source: str, kind: str, fact: str, name: str) -> bytes:
        """The member, if that service put its hash in the ledger. No other can pass for its author."""
        content = self.member(name)
        wanted = (source, kind, salted(self.salt, sha256(content)))
        if all(
            (entry["source"], entry["kind"], entry["facts"].get(fact)) != wanted for entry in self.entries
        ):
            raise fault("NOT_RECORDED", name, f"was not recorded in the ledger by the {source} service")
        return content


@contextmanager
def reading(member: str) -> Iterator[None]:
    """Turns data of the wrong shape into a failure that names the member."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise fault("MALFORMED_MEMBER", member, "was changed, or is not in the form it must have") from error


def check_format(member: str, found: int, known: int) -> None:
    if found > known:
        raise NotReady("NEWER_FORMAT", f"{member} gives a format newer than {known}.", LATER_RELEASE)


def checkpoint_of(content: bytes) -> bytes:
    """A packet's signed checkpoint, not yet checked."""
    with reading(PROOF):
        return read_proof(Archive(content).read(PROOF, _LARGEST_PROOF))[0]


def open_packet(content: bytes, key: KeyLine) -> Packet:
    """Checks 1 to 7 of `verify_packet`."""
    # 1. The zip holds plain files, each once, and nothing else.
    archive = Archive(content)

    # 2. This release knows the format.
    manifest = archive.read(MANIFEST, _LARGEST_MANIFEST)
    with reading(MANIFEST):
        fields = json.loads(manifest)
        check_format(MANIFEST, fields["format"], FORMAT)
        facts = seal_facts(fields["salt"], manifest)

    with reading(PROOF):
        checkpoint, entries = _proven_entries(archive.read(PROOF, _LARGEST_PROOF), key)

    # 6. The last entry is the artifact service's seal over this manifest.
    seal = entries[-1]
    if (seal["source"], seal["kind"]) != ("artifact", SEALED):
        raise fault("NOT_SEALED", PROOF, "does not end with a seal by the artifact service")
    with reading(MANIFEST):
        if (seal["facts"], seal["task"]) != (facts, fields["task"]):
            raise fault("CHANGED_MEMBER", MANIFEST, f"is not the one whose seal is in {PROOF}")

        # 7. The members are exactly those of the manifest.
        listed = {name: (member["sha256"], member["size"]) for name, member in fields["members"].items()}
        members = _listed_members(archive, listed)
        return Packet(fields["kind"], fields["task"], fields["salt"], members, entries, checkpoint)


def _proven_entries(proof: bytes, key: KeyLine) -> tuple[Checkpoint, list[Entry]]:
    signed, inclusions = read_proof(proof)

    # 3. The key, or one joined to it by handovers, signed the checkpoint.
    try:
        checkpoint = open_checkpoint(key, signed)
    except BundwallError as error:
        raise type(error)(error.reason, f"{PROOF}: {error.message}", error.remedy) from error

    task = inclusions[0].entry["task"]
    for number, (entry, path) in enumerate(inclusions):
        # 4. Each entry is in the tree that the checkpoint signs.
        root = root_from_path(canonical_json(entry), entry["index"], checkpoint.size, path)
        if root != bytes.fromhex(checkpoint.root):
            raise fault(
                "NOT_IN_LEDGER", PROOF, f"was changed: its entry {number} is not in the signed ledger"
            )
        # 5. They are all of one task's entries, from its first.
        if (entry["task"], entry["task_index"]) != (task, number):
            raise fault("ENTRY_MISSING", PROOF, f"lacks the task's entry {number}, or has it out of order")
    return checkpoint, [entry for entry, _ in inclusions]


def _listed_members(archive: Archive, listed: Mapping[str, tuple[str, int]]) -> dict[str, bytes]:
    added = sorted(archive.names - {MANIFEST, PROOF, *listed})
    missing = sorted(set(listed) - archive.names)
    if added and missing:
        raise fault("RENAMED_MEMBER", missing[0], f"is missing, and {added[0]!r:.250} is not in the manifest")
    if added:
        raise fault("ADDED_MEMBER", added[0], "was added: it is not in the manifest")
    members = {}
    for name, (digest, size) in listed.items():
        if archive.size(name) != size:
            raise fault("CHANGED_MEMBER", name, "was changed: its size is not the sealed one")
        members[name] = archive.read(name, size)
        if sha256(members[name]) != digest:
            raise fault("CHANGED_MEMBER", name, "was changed: its SHA-256 is not the sealed one")
    return members
