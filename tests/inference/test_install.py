import json
import os
import shutil
import subprocess
import sys
from dataclasses import asdict, replace

import pytest

from bundwall.errors import Corrupt, NotReady, OverLimit
from bundwall.models.install import ensure_model
from bundwall.models.manifest import check_installed, model_folder
from tests.driver import COMMAND

# In a process of its own, since the hub's client reads its address at import.
SETUP = """
import json, pathlib, sys
from bundwall.models.model import Model
from bundwall.models.install import ensure_model
ensure_model(pathlib.Path(sys.argv[1]), Model(**json.loads(sys.argv[2])), lambda s: print(s, flush=True))
"""


def start_setup(hub, folder):
    command = [sys.executable, "-c", SETUP, folder, json.dumps(asdict(hub.model))]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def finish(setup):
    output = setup.communicate()[0]
    assert setup.returncode == 0, output
    return output


def test_after_a_killed_setup_two_at_once_install_once_and_fetch_nothing_again(hub, tmp_path):
    with start_setup(hub, tmp_path) as setup:
        next(line for line in setup.stdout if line.startswith("Converting"))
        setup.kill()
    with pytest.raises(NotReady):
        check_installed(tmp_path, hub.model)
    for setup in [start_setup(hub, tmp_path), start_setup(hub, tmp_path)]:
        finish(setup)
    assert sorted(hub.downloads) == sorted(hub.files)
    manifest = check_installed(tmp_path, hub.model)
    assert manifest.licence == "MIT"
    assert all(name.startswith("openvino_") for name in manifest.hashes)
    assert {path.name for path in tmp_path.iterdir()} == {".lock", model_folder(tmp_path, hub.model).name}
    assert ensure_model(tmp_path, hub.model, pytest.fail) == manifest
    any_damage_is_named_and_setup_repairs_it(hub, tmp_path)


def any_damage_is_named_and_setup_repairs_it(hub, tmp_path):
    folder = model_folder(tmp_path, hub.model)
    spare = shutil.copytree(folder, tmp_path / "spare")
    weights = (folder / "openvino_model.bin").read_bytes()
    damage = [
        ("openvino_tokenizer.xml", None),
        ("manifest.json", b"[]"),
        ("generation_config.json", b"{}"),
        ("openvino_model.bin", bytes([weights[0] ^ 1]) + weights[1:]),
    ]
    for name, content in damage:
        path = folder / name
        kept = path.read_bytes() if path.exists() else None
        put(path, content)
        with pytest.raises(Corrupt, match=name):
            check_installed(tmp_path, hub.model)
        put(path, kept)
    put(path, content)
    ensure_model(tmp_path, hub.model, print, spare)
    assert path.read_bytes() == weights


def put(path, content):
    if content is None:
        path.unlink()
    else:
        path.write_bytes(content)


def test_a_file_that_is_not_the_pinned_one_is_refused(hub, tmp_path):
    hub.files["model.safetensors"] += b"\0"
    assert "does not have its pinned SHA-256" in start_setup(hub, tmp_path).communicate()[0]
    assert not list(tmp_path.rglob("model.safetensors"))
    assert not model_folder(tmp_path, hub.model).exists()


def test_too_little_disk_is_refused_before_any_download(hub, tmp_path):
    with pytest.raises(OverLimit, match="BUNDWALL_MODELS"):
        ensure_model(tmp_path, replace(hub.model, install_bytes=10**18), print)


def test_without_the_hub_setup_says_so_unless_the_model_is_there(models, hub, tmp_path):
    hub.stop()

    def setup(folder):
        environment = {**os.environ, "BUNDWALL_MODELS": str(folder)}
        return subprocess.run(
            [COMMAND, "setup", "--small", "--json"], env=environment, capture_output=True, text=True
        )

    refused = setup(tmp_path)
    assert refused.returncode == 1
    assert "Check the network" in refused.stderr
    assert "Traceback" not in refused.stderr
    assert json.loads(setup(models).stdout)["models"][0]["licence"] == "Apache-2.0"


def test_importing_openvino_leaves_its_telemetry_unloaded(tmp_path):
    program = (
        "import sys; from bundwall.models.openvino_runtime import import_openvino_genai as load; load();"
        "print([name for name, module in sys.modules.items() if module and 'openvino_telemetry' in name])"
    )
    done = subprocess.run([sys.executable, "-c", program], env={"HOME": tmp_path}, capture_output=True)
    assert done.stdout == b"[]\n"
    assert not list(tmp_path.iterdir())
