import os
import shutil
import time
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding

from bundwall.doctor import checks
from bundwall.doctor.checks import gpu
from bundwall.doctor.examine import examine, run_check
from bundwall.doctor.subject import Subject
from bundwall.home import Home, models_folder
from bundwall.keys import ensure_keys
from bundwall.launcher import requirements
from bundwall.models.catalogue import SMOLLM2_360M
from bundwall.models.manifest import model_folder


@pytest.fixture
def subject(tmp_path):
    ensure_keys(tmp_path / "state/keys")
    return Subject(Home(tmp_path / "state"))


def assert_finds(name, subject, status, words):
    finding = run_check(name, subject)
    assert (finding.status, bool(finding.remedy)) == (status, status != "ok"), finding
    assert words in f"{finding.message} {finding.remedy}"


def test_a_new_file_is_a_check_and_one_that_crashes_stops_no_other(subject, tmp_path, monkeypatch):
    (tmp_path / "a_crash.py").write_text("def check(subject): return 1 / 0")
    (tmp_path / "b_typo.py").write_text("def check(")
    (tmp_path / "c_new.py").write_text("from bundwall.doctor.finding import ok as check")
    monkeypatch.setattr(checks, "__path__", [str(tmp_path)])
    found = {name: finding.status for name, finding in examine(subject)}
    assert found == {"a_crash": "not_checked", "b_typo": "not_checked", "c_new": "ok"}


def test_keys(subject):
    key = subject.home.keys / "ledger.key"
    assert_finds("keys", subject, "ok", "sound")
    key.chmod(0o640)
    assert_finds("keys", subject, "fault", "ledger.key let other users in")
    key.write_bytes(key.read_bytes()[:50])
    assert_finds("keys", subject, "fault", "ledger.key is damaged")
    key.unlink()
    assert_finds("keys", subject, "fault", "ledger.key is missing")


def certificate(first_day, last_day):
    key, now, name = Ed25519PrivateKey.generate(), datetime.now(UTC), x509.Name.from_rfc4514_string("CN=box")
    span = (now + timedelta(days) for days in (first_day, last_day))
    return (
        x509.CertificateBuilder(name, name, key.public_key(), 1, *span)
        .sign(key, None)
        .public_bytes(Encoding.PEM)
    )


@pytest.mark.parametrize(
    ("second", "status", "words"),
    [
        (certificate(-1, 90), "ok", "No certificate expires"),
        (certificate(-1, 5), "warning", "chain.crt expires"),
        (certificate(-9, -1), "fault", "chain.crt expired"),
        (certificate(2, 90), "fault", "not valid until"),
        (certificate(-1, 90).replace(b"MI", b"AA", 1), "fault", "damaged"),
    ],
    ids=["sound", "ending", "ended", "early", "damaged"],
)
def test_every_certificate_of_a_chain_counts(subject, second, status, words):
    (subject.home.keys / "chain.crt").write_bytes(certificate(-1, 400) + second)
    assert_finds("certificates", subject, status, words)


def test_a_clock_behind_the_ledger_is_a_fault(subject):
    (folder := subject.home.service_state("ledger")).mkdir(parents=True)
    (folder / "ledger.sqlite").touch()
    assert run_check("clock", subject).status in ("ok", "warning")
    os.utime(folder / "ledger.sqlite", (0, time.time() + 86400))
    assert_finds("clock", subject, "fault", "Set the clock")


@pytest.mark.parametrize(("free", "status"), [(0.2, "fault"), (3.0, "warning"), (50.0, "ok")])
def test_disk_space(subject, monkeypatch, free, status):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=free * 1e9))
    assert_finds("disk_space", subject, status, f"{free} GB is free")


def test_models(subject, tmp_path, monkeypatch):
    sound = model_folder(models_folder(), SMOLLM2_360M)
    monkeypatch.setenv("BUNDWALL_MODELS", str(tmp_path))
    assert_finds("models", subject, "fault", "bundwall setup")
    (tmp_path / sound.name).mkdir()
    shutil.copy(sound / "manifest.json", tmp_path / sound.name)
    assert_finds("models", subject, "fault", "damaged")


def test_a_missing_package_is_one_fault_with_its_remedy(subject, tmp_path, monkeypatch):
    monkeypatch.setattr(requirements, "NFTABLES_BINDING", tmp_path / "absent")
    assert_finds("namespaces", subject, "fault", "apt install python3-nftables")
    assert_finds("firewall", subject, "not_checked", "namespaces")


def test_settings(subject):
    subject.home.settings.write_text("max_pages = 'many'")
    assert_finds("settings", subject, "fault", "max_pages")


def test_gpu(subject, tmp_path, monkeypatch):
    monkeypatch.setattr(gpu, "SYSFS", tmp_path)
    assert_finds("gpu", subject, "ok", "none is needed")
    (card := tmp_path / "bus/pci/devices/0000:01:00.0").mkdir(parents=True)
    (card / "vendor").write_text("0x10de\n")
    (card / "class").write_text("0x030200\n")
    assert_finds("gpu", subject, "warning", "lacks NVIDIA's driver")
    (driver := tmp_path / "module/nvidia").mkdir(parents=True)
    (driver / "version").write_text("535.1\n")
    (card / "driver").symlink_to(driver)
    assert_finds("gpu", subject, "warning", "535.1 is too old")
    (driver / "version").write_text("580.126.09\n")
    assert_finds("gpu", subject, "ok", "580.126.09")
    monkeypatch.setattr(gpu.places, "CURRENT", tmp_path)
    (tmp_path / "gpu-model").symlink_to("gone")
    subject.installed = True
    assert_finds("gpu", subject, "fault", "model is damaged")
    (driver / "version").write_text("535.1\n")
    assert_finds("gpu", subject, "fault", "too old")
