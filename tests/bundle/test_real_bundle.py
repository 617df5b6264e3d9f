"""A real bundle. The first run downloads about 300 MB; later ones use the cache."""

import importlib.metadata
import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator

from bundwall.bundle import open_bundle
from bundwall.bundle.archive import sha256
from bundwall.bundle.wheels import CONSTRAINTS, repack
from bundwall.models.catalogue import SMOLLM2_360M
from bundwall.models.manifest import check_installed
from tests.driver import Appliance

pytestmark = pytest.mark.soak  # `make test-appliance` installs from such a bundle.


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle")
    options = ("--out", folder / "b", "--key", folder / "site.key", "--model", SMOLLM2_360M.name)
    made = Appliance(folder / "state").json("bundle", *options)
    opened = open_bundle(folder / "b", Path(made["public_key"]).read_bytes(), folder / "open")
    der = subprocess.check_output(["openssl", "pkey", "-pubin", "-in", made["public_key"], "-outform", "DER"])
    assert (made["digest"], made["fingerprint"]) == (opened.digest, sha256(der))
    yield opened
    shutil.rmtree(folder)


def listed(bundle):
    document = json.loads((bundle.root / "components.cdx.json").read_bytes())
    return [document["metadata"]["component"], *document["components"]]


def test_the_component_list_is_valid_and_covers_every_part(bundle):
    text = (bundle.root / "components.cdx.json").read_text()
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
    files = {file["name"] for component in listed(bundle) for file in component["components"]}
    held = {str(path.relative_to(bundle.root)) for path in bundle.root.glob("*/**/*") if path.is_file()}
    assert files == held - {"debs/Packages"}
    licences = (bundle.root / "LICENCES.txt").read_text()
    assert all(component["purl"] in licences for component in listed(bundle))


def test_every_wheel_is_at_its_pinned_version(bundle):
    libraries = [each for each in listed(bundle)[1:] if each["purl"].startswith("pkg:pypi/")]
    carried = {f"{each['name']}=={each['version']}" for each in libraries}
    assert len(carried) > 30
    assert carried - set(CONSTRAINTS.read_text().split()) == set(), "run `make lock`"


def test_apt_needs_nothing_else_on_an_empty_system(bundle, tmp_path):
    (tmp_path / "sources.list").write_text(f"deb [trusted=yes] file:{bundle.debs} ./\n")
    (tmp_path / "lists/partial").mkdir(parents=True)
    (tmp_path / "apt.conf").write_text(
        f'Dir::Etc "{tmp_path}"; Dir::State "{tmp_path}"; Dir::Cache "{tmp_path}";'
        'Dir::State::status "/dev/null";'
    )
    for arguments in (["update"], ["install", "--simulate", "--no-install-recommends", *bundle.packages]):
        done = subprocess.run(
            ["apt-get", *arguments],
            env={"APT_CONFIG": tmp_path / "apt.conf", "PATH": "/usr/bin"},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
    assert len(re.findall(r"(?m)^Inst ", done.stdout)) == len(list(bundle.debs.glob("*.deb")))


def test_the_models_are_ready_to_use(bundle):
    assert check_installed(bundle.models, SMOLLM2_360M).revision == SMOLLM2_360M.revision


def test_nothing_names_the_machine_that_made_it(bundle):
    written = [path.read_bytes() for path in bundle.root.iterdir() if path.is_file()]
    written.append((bundle.debs / "Packages").read_bytes())
    with zipfile.ZipFile(next(bundle.wheels.glob("bundwall-*"))) as wheel:
        written += map(wheel.read, wheel.namelist())
    for place in (Path.home() / ".cache", Path(__file__).parents[2], bundle.root.parent):
        assert not any(f"{place}/".encode() in content for content in written)


def test_an_installed_release_packs_itself_again(bundle, tmp_path):
    original = next(bundle.wheels.glob("bundwall-*"))
    install = ["pip", "install", "--quiet", "--no-deps", "--no-index", "--no-compile", "--prefix"]
    subprocess.run([sys.executable, "-m", *install, tmp_path, "--ignore-installed", original], check=True)
    again = repack(importlib.metadata.Distribution.at(next(tmp_path.glob("**/*.dist-info"))), tmp_path)
    contents = []
    for path in (original, again):
        with zipfile.ZipFile(path) as wheel:
            contents.append({name: wheel.read(name) for name in wheel.namelist() if "/RECORD" not in name})
    assert again.name == original.name
    assert contents[0] == contents[1]
    assert "bundwall/bundle/constraints.txt" in contents[1]
