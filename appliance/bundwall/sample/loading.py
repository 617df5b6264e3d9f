"""Puts the sample plant into a running appliance."""

from bundwall.client import Client, all_pages
from bundwall.errors import NotFound
from bundwall.home import Home
from bundwall.posts import post_key
from bundwall.sample import FOLDER, OPERATIONS, POSTS
from bundwall.v1.rules_pb2 import ConfirmRulesRequest, GetRulesRequest, RulebookView
from bundwall.v1.users_pb2 import ListUsersRequest, User


def load_sample(home: Home) -> None:
    """Adds what the appliance lacks of the sample's procedures, accounts and rulebook."""
    admin = Client.local(home=home)
    for procedure in sorted((FOLDER / "procedures").iterdir()):
        admin.add_document(procedure)
    for procedure in sorted((FOLDER / OPERATIONS).iterdir()):
        admin.add_document(procedure, OPERATIONS)
    _add_accounts(admin, home)
    ensure_rules(admin)


def ensure_rules(admin: Client) -> RulebookView:
    """The sample's rulebook never displaces one that is there."""
    try:
        return admin.rules.GetRules(GetRulesRequest())
    except NotFound:
        return admin.rules.ConfirmRules(ConfirmRulesRequest(toml=(FOLDER / "rulebook.toml").read_bytes()))


def _add_accounts(admin: Client, home: Home) -> None:
    present = {user.name for user in all_pages(admin.users.ListUsers, ListUsersRequest(), "users")}
    staff = [User(name=role, roles=[role]) for role in ("engineer", "viewer", "auditor")]
    signers = [User(name=post_key(post), roles=["engineer"], posts=[post]) for post in POSTS]
    for user in staff + signers:
        if user.name not in present:
            user.collections.append(OPERATIONS)
            admin.users.CreateUser(user)
            admin.save_credential(user.name, home)
