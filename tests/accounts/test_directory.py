"""Signing in through a real slapd, from the confined gateway."""

import ldap3
import pytest

from bundwall.errors import BundwallError
from bundwall.v1.sessions_pb2 import DirectorySettings, GetDirectoryRequest, SetPasswordRequest
from bundwall.v1.users_pb2 import GetGroupRequest, GetUserRequest, Group
from bundwall_services.gateway.directory import check_settings
from bundwall_services.gateway.ldap_lookup import connected
from tests.accounts import slapd as plant
from tests.accounts.people import PASSWORD, People, refusals, refused, whoami
from tests.accounts.slapd import password_of


@pytest.fixture(scope="module")
def slapd(tmp_path_factory):
    server = plant.Slapd(tmp_path_factory.mktemp("slapd"))
    server.start()
    yield server
    server.stop()


def settings(slapd, **changes):
    usual = {
        "url": f"ldaps://{plant.HOST}:{slapd.tls_port}",
        "address": "127.0.0.1",
        "ca_pem": slapd.ca_pem,
        "base_dn": plant.BASE,
        "bind_dn": plant.READER,
        "bind_password": plant.READER_SECRET,
        "name_attribute": "uid",
    }
    return DirectorySettings(**{**usual, **changes})


@pytest.fixture(scope="module", autouse=True)
def mapped(appliance, slapd):
    admin = People(appliance).admin
    admin.directory.SetDirectory(settings(slapd))
    typed = "CN=Inspectors, DC=plant, DC=example"
    admin.groups.CreateGroup(Group(name="inspectors", roles=["engineer"], directory_groups=[typed]))
    admin.groups.CreateGroup(Group(name="signers", posts=["Shift Lead"], directory_groups=[plant.SIGNERS]))
    yield
    admin.directory.SetDirectory(DirectorySettings())
    for name in ("inspectors", "signers"):
        admin.groups.DeleteGroup(GetGroupRequest(name=name))


def edit_group(slapd, group, change):
    with ldap3.Connection(f"ldap://127.0.0.1:{slapd.port}", plant.READER, plant.READER_SECRET) as editor:
        assert editor.modify(group, change)


def test_the_command_sets_starttls_and_keeps_the_secret_in_the_gateway(appliance, people, slapd, tmp_path):
    (ca := tmp_path / "ca.pem").write_text(slapd.ca_pem)
    (secret := tmp_path / "secret").write_text(plant.READER_SECRET + "\n")
    earlier = people.sign_in("ana", password_of("ana"))
    where = (f"ldap://{plant.HOST}:{slapd.port}", "--address", "127.0.0.1", "--base", plant.BASE, "--ca", ca)
    appliance.run(
        "users", "directory", "set", *where, "--bind-dn", plant.READER, "--bind-password-file", secret
    )
    with refused("CREDENTIAL_REVOKED"):
        whoami(earlier)
    assert whoami(people.sign_in("Ana", password_of("ana"))).effective.roles == ["engineer"]
    assert not people.admin.directory.GetDirectory(GetDirectoryRequest()).bind_password
    files = [path for path in appliance.home.root.rglob("*") if path.is_file()]
    holders = {path.parent for path in files if plant.READER_SECRET.encode() in path.read_bytes()}
    assert holders == {appliance.home.service_state("gateway")}


def test_groups_follow_the_directory_at_each_sign_in(people, slapd):
    first = people.sign_in("ben", password_of("ben"))
    assert (whoami(first).groups, whoami(first).effective.posts) == (
        ["inspectors", "signers"],
        ["Shift Lead"],
    )
    edit_group(slapd, plant.SIGNERS, {"memberUid": [(ldap3.MODIFY_DELETE, ["ben"])]})
    people.sign_in("ben", password_of("ben"))
    assert not whoami(first).effective.posts
    edit_group(slapd, plant.INSPECTORS, {"member": [(ldap3.MODIFY_DELETE, [plant.dn_of("ben")])]})
    for name in ("ben", "cy"):
        with refused("NO_MAPPED_GROUP"):
            people.sign_in(name, password_of(name))
    with refused("CREDENTIAL_REVOKED"):
        whoami(first)
    with refused("NO_SUCH_ACCOUNT"):
        people.admin.users.GetUser(GetUserRequest(name="cy"))


def test_what_the_directory_must_not_let_in(people):
    attempts = [
        ("admin", password_of("admin")),  # The directory has an admin too.
        ("ben2", password_of("ben")),  # A second name for one person.
        ("ana", ""),
        ("ana", "wrong"),
        ("an*", password_of("ana")),
        ("ana)(uid=*", password_of("ana")),
        ("nobody", "x"),
    ]
    assert {said[0] for said in refusals(people, attempts)} == {"SIGN_IN_REFUSED"}
    people.admin.credentials.Unlock(GetUserRequest(name="admin"))


def test_the_lookup_itself_escapes_and_never_binds_without_a_password(slapd):
    with connected(settings(slapd)) as lookup:
        assert lookup.find("an*") is None
        assert not lookup.accepts(lookup.find("ana"), "")


def test_guessing_locks_a_directory_name_even_before_its_first_sign_in(people):
    refusals(people, [("di", "wrong")] * 5)
    with refused("SIGN_IN_REFUSED"):
        people.sign_in("di", password_of("di"))
    people.admin.credentials.Unlock(GetUserRequest(name="di"))
    assert whoami(people.sign_in("di", password_of("di"))).from_directory


def test_an_administrator_opens_no_other_way_into_a_directory_account(people):
    people.sign_in("ana", password_of("ana"))
    for act in (
        lambda: people.saved("ana"),
        lambda: people.change("ana", groups=["signers"]),
        lambda: people.admin.sessions.SetPassword(SetPasswordRequest(name="ana", new_password=PASSWORD)),
    ):
        with refused("DIRECTORY_ACCOUNT"):
            act()


def test_settings_that_are_unsafe_or_wrong_change_nothing(people, slapd):
    before = people.admin.directory.GetDirectory(GetDirectoryRequest())
    for changes, cause in [
        ({"ca_pem": plant.pem(plant.certify("another.example"))}, "certificate was refused"),
        ({"url": f"ldap://other.plant.example:{slapd.port}"}, "certificate was refused"),
        ({"ca_pem": ""}, "only over TLS"),
        ({"ca_pem": "not PEM"}, "PEM"),
        ({"address": ""}, "looks up no names"),
        ({"url": "https://127.0.0.1"}, "URL"),
        ({"bind_password": "wrong"}, "own name or secret"),
        ({"bind_password": ""}, "a name and a secret"),
        ({"base_dn": "dc=elsewhere"}, "refused a search"),
        ({"name_attribute": "uid=*)(cn"}, "attribute"),
    ]:
        with pytest.raises(BundwallError, match=cause):
            people.admin.directory.SetDirectory(settings(slapd, **changes))
    assert people.admin.directory.GetDirectory(GetDirectoryRequest()) == before


def test_plain_ldap_goes_only_to_loopback(slapd):
    check_settings(plain := settings(slapd, url=f"ldap://localhost:{slapd.port}", address="", ca_pem=""))
    with connected(plain) as lookup:
        assert lookup.accepts(lookup.find("ana"), password_of("ana"))
    with refused("BAD_DIRECTORY"):
        check_settings(settings(slapd, url="ldap://192.0.2.1", address="", ca_pem=""))


def test_with_the_directory_down_local_accounts_work_and_stay_hidden(people, slapd):
    local = people.add(password=PASSWORD)
    slapd.stop()
    try:
        assert whoami(people.sign_in(local)).name == local
        for name in ("ana", local, "nobody"):
            with refused("DIRECTORY_UNAVAILABLE"):
                people.sign_in(name, password_of("ana"))
    finally:
        slapd.start()
    assert whoami(people.sign_in("ana", password_of("ana"))).name == "ana"
