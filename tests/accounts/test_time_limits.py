"""Whatever depends on the clock, with a clock that the test moves."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bundwall.errors import OverLimit
from bundwall.runtime.store import Store
from bundwall.settings import Settings
from bundwall.v1.ledger_pb2 import LedgerEvent
from bundwall_services.gateway.callers import Origin
from bundwall_services.gateway.credentials import Credentials
from bundwall_services.gateway.keyring import TABLES
from bundwall_services.gateway.lockouts import Lockouts
from bundwall_services.gateway.rate_limits import RateLimit
from tests.accounts.people import refused

SETTINGS = Settings(session_idle_minutes=20, session_hours=1, link_minutes=5, lockout_attempts=3)


class Clock:
    minutes = 0.0

    def __call__(self):
        return 1_800_000_000 + 60 * self.minutes


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "gateway.sqlite", [TABLES])


@pytest.fixture
def credentials(store, clock):
    return Credentials(store, SETTINGS, "first", clock)


@pytest.fixture
def session(store, credentials):
    with store.transaction() as db:
        return "Bearer " + credentials.open_session(db, "ana", Origin("password"))[0]


def test_an_idle_session_expires(credentials, session, clock):
    clock.minutes = 19
    assert credentials.authenticate(session).user == "ana"
    clock.minutes = 20
    with refused("CREDENTIAL_EXPIRED"):
        credentials.authenticate(session)
    assert credentials.count_sessions("ana") == 0


def test_neither_use_nor_a_link_takes_a_session_past_its_end(credentials, session, clock):
    for clock.minutes in (15, 30, 45, 59):
        credentials.note_use((caller := credentials.authenticate(session)).session)
    _, relayed, _ = credentials.redeem_link(credentials.create_link(caller)[0])
    clock.minutes = 60
    for header in (session, f"Bearer {relayed}"):
        with refused("CREDENTIAL_EXPIRED"):
            credentials.authenticate(header)


def test_a_link_expires(credentials, clock):
    code, _ = credentials.create_link(credentials.authenticate("Bearer first"))
    clock.minutes = 5
    with refused("BAD_LINK"):
        credentials.redeem_link(code)


def test_a_restart_revives_no_credential_but_a_new_first_one_recovers_admin(store, credentials):
    lost = credentials.issue("admin", "")
    with refused("CREDENTIAL_REVOKED"):
        Credentials(store, SETTINGS, "first").authenticate("Bearer first")
    assert Credentials(store, SETTINGS, "made-anew").authenticate("Bearer made-anew").user == "admin"
    with refused("CREDENTIAL_REVOKED"):
        credentials.authenticate(f"Bearer {lost}")


def test_a_lock_ends_by_itself_and_days_of_guessing_make_one_entry(store, clock):
    lockouts = Lockouts(store, SETTINGS, clock)
    for _ in range(10):
        for _ in range(3):
            assert not lockouts.locked_until("ana")
            lockouts.fail("ana")
        clock.minutes += 14
        lockouts.fail("ana")  # It does not make the lock longer.
        assert lockouts.locked_until("ana")
        clock.minutes += 1
    events = [LedgerEvent.FromString(event) for (event,) in store.rows("SELECT event FROM outbox")]
    assert [event.kind for event in events] == ["account.locked"]


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 20), st.lists(st.sampled_from([0, 0, 0, 0.01, 0.3, 5]), max_size=100))
def test_a_bucket_keeps_its_rate_and_its_retry_delay_is_true(rate, pauses):
    clock = Clock()
    limit = RateLimit(rate, "calls", clock)
    for taken, pause in enumerate(pauses, 1):
        clock.minutes += pause
        try:
            limit.take("ana")
        except OverLimit as error:
            assert taken > rate
            clock.minutes += (error.retry_seconds + 0.001) / 60
            limit.take("ana")
        assert taken <= rate * (1 + clock.minutes) + 1e-3
    limit.take("ben")
