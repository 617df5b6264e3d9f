"""`models add`, as a command."""

import json
import os
import shutil
import subprocess

import pytest

from bundwall.errors import BundwallError
from bundwall.models.add import add_model
from bundwall.models.converters import llama
from bundwall.models.manifest import check_installed, known_models, model_folder
from tests.driver import COMMAND
from tests.inference.hub import REVISION, tiny_llama


def add(models, *arguments):
    environment = {**os.environ, "BUNDWALL_MODELS": str(models)}
    command = [COMMAND, "models", "add", *arguments, "--json"]
    return subprocess.run(command, env=environment, capture_output=True, text=True, umask=0o077)


def added(models):
    return [model for model in known_models(models) if model.added]


def published(folder, **changes):
    folder.mkdir()
    for name, content in tiny_llama().items():
        (folder / name).write_bytes(content)
    config = json.loads((folder / "config.json").read_bytes())
    (folder / "config.json").write_text(json.dumps(config | changes))
    return folder


def test_a_model_goes_from_the_hub_to_a_machine_without_a_network(hub, tmp_path):
    hub.files |= {"README.md": b"---\nlicense: apache-2.0\n---\n", "modeling.py": b"#", "weights.bin": b"#"}
    connected, apart = tmp_path / "connected", tmp_path / "apart"
    done = add(connected, "tests/tiny")
    assert json.loads(done.stdout)["capabilities"] == ["chat", "code"], done.stderr
    [model] = added(connected)
    assert (model.name, model.revision, model.licence) == ("tiny", REVISION, "Apache-2.0")
    assert not {"modeling.py", "weights.bin"} & set(hub.downloads)
    folder = model_folder(connected, model)
    assert {path.name for path in connected.iterdir()} == {".lock", folder.name}
    assert all(path.stat().st_mode & 0o004 for path in (folder, *folder.iterdir()))

    stick = shutil.copytree(folder, tmp_path / "stick")
    (stick / ".DS_Store").touch()
    add_model(apart, str(stick), print)
    assert check_installed(apart, model) == check_installed(connected, model)

    (stick / "openvino_model.bin").write_bytes(b"cut short")
    with pytest.raises(BundwallError, match=r"openvino_model\.bin was changed"):
        add_model(tmp_path / "third", str(stick), print)
    assert not added(tmp_path / "third")


def test_a_publishers_folder_is_converted_and_left_as_it_was(tmp_path):
    folder = published(tmp_path / "our model")
    model = add_model(tmp_path / "models", str(folder), print)
    assert (model.name, model.licence, model.context_tokens) == ("our-model", "LicenseRef-unknown", 128)
    assert added(tmp_path / "models") == [model]
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == tiny_llama()


def test_another_architecture_is_refused_before_its_weights_are_fetched(hub, tmp_path):
    hub.files["config.json"] = b'{"model_type": "mamba"}'
    refused = add(tmp_path, "tests/tiny")
    assert refused.returncode == 1 and "'mamba'" in refused.stderr and "llama" in refused.stderr
    assert "model.safetensors" not in hub.downloads
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("file", "content", "name", "cause"),
    [
        ("config.json", b"[", "", "no readable config.json"),
        ("model.safetensors", b"version https://git-lfs", "", "only a pointer"),
        ("notes.txt", b"", "../up", "cannot be a model's name"),
        ("notes.txt", b"", "smollm2-360m-instruct", "name of a pinned model"),
    ],
)
def test_a_bad_folder_or_name_is_refused(tmp_path, file, content, name, cause):
    (published(tmp_path / "tiny") / file).write_bytes(content)
    with pytest.raises(BundwallError, match=cause):
        add_model(tmp_path / "models", str(tmp_path / "tiny"), print, name)
    assert not (tmp_path / "models").exists()


def test_a_llama_that_would_run_wrongly_is_refused(tmp_path):
    with pytest.raises(BundwallError, match="rope_scaling"):
        llama.convert(published(tmp_path / "tiny", rope_scaling={"rope_type": "llama3"}), tmp_path)


def test_a_mistyped_name_lists_the_known_ones(tmp_path):
    with pytest.raises(BundwallError, match="SmolLM2-360M-Instruct"):
        add_model(tmp_path, "smol", print)
