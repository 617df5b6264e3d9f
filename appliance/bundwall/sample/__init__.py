"""Tamarind Bay Refinery: a fictional plant whose procedures and reports are generated and model-labelled."""

from pathlib import Path

from bundwall.home import Home

FOLDER = Path(__file__).parent
OPERATIONS = "operations"  # The folder and the collection of the procedures that guides walk through.
POSTS = ("Senior Inspection Engineer", "Head of Inspection", "Technical Services Manager", "Refinery Manager")


def load_sample(home: Home) -> None:
    """Adds what a running appliance lacks of the sample's accounts, procedures and rulebook."""
    from bundwall.cli.rules import confirm_file
    from bundwall.cli.terminal import all_pages
    from bundwall.cli.users import save_credential
    from bundwall.client import Client, connect
    from bundwall.posts import post_key
    from bundwall.v1.users_pb2 import ListUsersRequest, User
    from bundwall.v1.users_pb2_grpc import UsersStub

    channel = connect(home=home)
    users = UsersStub(channel)
    present = {user.name for user in all_pages(users.ListUsers, ListUsersRequest(), "users")}
    staff = [User(name=role, roles=[role]) for role in ("engineer", "viewer", "auditor")]
    signers = [User(name=post_key(post), roles=["engineer"], posts=[post]) for post in POSTS]
    for procedure in sorted((FOLDER / "procedures").iterdir()):
        Client(channel).add_document(procedure)
    for procedure in sorted((FOLDER / OPERATIONS).iterdir()):
        Client(channel).add_document(procedure, OPERATIONS)
    for user in staff + signers:
        if user.name not in present:
            user.collections.append(OPERATIONS)
            users.CreateUser(user)
            save_credential(channel, home, user.name)
    confirm_file(channel, FOLDER / "rulebook.toml")
