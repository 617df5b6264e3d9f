"""The site's configuration: what is refused, and what the kernel makes of the rest."""

import json
import os
import re
import subprocess
import sys
from ipaddress import ip_address, ip_network
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bundwall.errors import InvalidInput
from bundwall.installer.lockout import check_session, check_sessions
from bundwall.installer.ruleset import host_ruleset
from bundwall.installer.site import parse_site
from bundwall.installer.system_files import time_sources
from bundwall.launcher.requirements import tool

MANAGED = '[management]\nsubnets = ["10.1.0.0/24", "fd00:1::/64", "fe80::/64"]\n'
PEER = f'{MANAGED}[peers.time]\naddress = "10.2.0.1"\nport = 123\n'


def site(text):
    return parse_site(text.encode(), "site.toml")


def loaded(text):
    """What the kernel holds after loading it twice, in a network namespace of its own."""
    rules = host_ruleset(site(text), lambda user: 0)
    script = 'for _ in 1 2; do echo "$1" | "$0" --file -; done; "$0" --json list ruleset'
    command = ["unshare", "--map-root-user", "--net", "sh", "-ec", script, tool("nft"), rules]
    return json.loads(subprocess.check_output(command))["nftables"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "management: it is missing"),
        ("[management", "not TOML"),
        (f"{MANAGED}port = [22]", "management.port: there is no such setting"),
        (f"{MANAGED}dhcp = true", "management.dhcp: there is no such setting"),
        (f"{MANAGED}ports = [70000]", "management.ports: .* 65535"),
        (f"{MANAGED}ports = [true]", "management.ports: .* integer"),
        (MANAGED.replace("10.1.0.0/24", "0.0.0.0/0"), "much of the Internet"),
        (MANAGED.replace("10.1.0.0/24", "::/0"), "much of the Internet"),
        (MANAGED.replace("10.1.0.0/24", "10.1.0.7/24"), "one machine or all of 10.1.0.0/24"),
        (MANAGED.replace("10.1.0.0/24", "10.1.0.0/33"), "management.subnets: '10.1.0.0/33'"),
        (MANAGED.replace('"10.1.0.0/24"', "10"), "in quotes"),
        (PEER.replace("10.2.0.1", "ntp.plant.example"), "peers.time.address: .* never looked up"),
        (PEER.replace("10.2.0.1", "10.2.0.0/16"), "not one IP address"),
        (PEER.replace("10.2.0.1", "fe80::1%eth0 accept"), "not one IP address"),
        (PEER.replace("10.2.0.1", "0.0.0.0"), "not the address of another machine"),
        (PEER.replace("port = 123", ""), "peers.time.port: it is missing"),
        (f'{PEER}protocol = "icmp"', "'tcp' or 'udp'"),
        (PEER.replace("time", '"time; flush ruleset"'), "a name is a letter"),
        (PEER.replace("time", '"time\\n"'), "a name is a letter"),
        (PEER.replace("time", "dhcp"), "that name is taken"),
        (PEER + PEER.removeprefix(MANAGED).replace("time", "clock"), "two of them are the same"),
    ],
)
def test_a_bad_configuration_is_refused_by_name(text, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        site(text)


def test_a_file_saved_on_windows_reads_the_same():
    clean = f'{PEER}protocol = "udp"\n'
    saved = "\ufeff" + clean.replace("\n", "\r\n").replace("udp", "UDP").replace('"10.', '" 10.')
    assert site(saved) == site(clean)
    assert "NTP=10.2.0.1" in time_sources(site(saved))


def test_the_manuals_example_loads_and_drops_by_default():
    manual = (Path(__file__).parents[2] / "docs/installation.md").read_text()
    example = re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1].replace("dhcp = false", "dhcp = true")
    listing = loaded(example)
    hooks = [item["chain"] for item in listing if "hook" in item.get("chain", ())]
    assert [(each["family"], each["hook"], each["policy"]) for each in hooks] == [
        ("inet", hook, "drop") for hook in ("input", "forward", "output")
    ]
    assert not [item for item in listing if item.get("rule", {}).get("chain") == "forward"]
    counters = {item["counter"]["name"] for item in listing if "counter" in item}
    assert counters == {"blocked", *(f"peer_{name}" for name in site(example).named_peers())}


def _covers(element, address):
    match element:
        case {"prefix": {"addr": start, "len": length}}:
            return address in ip_network(f"{start}/{length}")
    return address == ip_address(element)


subnets = st.builds(
    lambda start, length: ip_network((ip_address("10.0.0.0") + start, length), strict=False),
    st.integers(0, 255),
    st.integers(25, 32),
)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(subnets, max_size=6))
def test_the_kernel_admits_exactly_the_subnets_even_if_they_overlap(named):
    listing = loaded(f"{MANAGED}[plant]\nsubnets = {json.dumps([str(each) for each in named])}")
    held = next(item["set"] for item in listing if item.get("set", {}).get("name") == "plant4").get(
        "elem", []
    )
    for address in ip_network("10.0.0.0/24"):
        assert any(_covers(each, address) for each in held) == any(address in each for each in named)


@pytest.mark.parametrize("client", ["10.1.0.9", "::ffff:10.1.0.9", "fd00:1::9", "fe80::9%eth0", "127.0.0.1"])
def test_a_session_from_a_management_subnet_may_install(client):
    assert check_session(site(MANAGED), f"{client} 50000 10.1.0.1 22") is None


@pytest.mark.parametrize(
    ("connection", "complaint"),
    [("10.9.0.9 50000 10.1.0.1 22", "comes from 10.9.0.9"), ("10.1.0.9 50000 10.1.0.1 2222", "port 2222")],
)
def test_any_other_session_is_refused(connection, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        check_session(site(MANAGED), connection)


def test_the_session_is_found_though_sudo_cleared_the_environment():
    show = "from bundwall.installer.lockout import ssh_connection; print(ssh_connection())"
    command = ["sh", "-c", 'env -u SSH_CONNECTION "$@"; exit', "sh", sys.executable, "-c", show]
    connection = "10.1.0.9 50000 10.1.0.1 22"
    found = subprocess.check_output(command, env={**os.environ, "SSH_CONNECTION": connection}, text=True)
    assert found.strip() == connection


def test_under_tmux_one_of_the_open_sessions_must_survive():
    admitted, cut_off = "10.1.0.9 50000 10.1.0.1 22", "10.9.0.9 50001 10.1.0.1 22"
    for inherited in ("", "10.1.0.7 40000 10.1.0.1 22"):
        assert check_sessions(site(MANAGED), inherited, [cut_off, admitted]) is None
        with pytest.raises(InvalidInput, match=r"comes from 10\.9\.0\.9"):
            check_sessions(site(MANAGED), inherited, [cut_off])
    with pytest.raises(InvalidInput, match=r"comes from 10\.9\.0\.9"):
        check_sessions(site(MANAGED), cut_off, [cut_off, admitted])
