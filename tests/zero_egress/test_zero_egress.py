"""Zero is earned: every feature, from empty caches, behind two counting walls."""

import importlib
import json
import re
import subprocess
import zipfile
from pathlib import Path

import typer
from PIL import Image, ImageDraw

from bundwall import sample
from bundwall.cli.main import COMMANDS
from bundwall.home import models_folder
from bundwall.launcher.wall import DEAD_END
from bundwall.models.install import ensure_model
from bundwall.models.media_models import WHISPER_TINY
from tests.monitoring.watchers import MONITORING
from tests.zero_egress.outer_wall import outer_wall

TOUR = re.findall(r"^[^#\n].*", Path(__file__).with_name("tour.sh").read_text(), re.MULTILINE)
MAY_USE_THE_NETWORK = {"setup", "models add", "bundle"}
NEED_A_BOOTED_SYSTEM = {"install", "configure", "upgrade", "rollback"}  # See tests/appliance.


def leaves(name, command):
    if isinstance(command, typer.Typer):
        command = typer.main.get_group(command)
    members = getattr(command, "commands", {})
    return {leaf for each in members for leaf in leaves(f"{name} {each}", members[each])} or {name}


def test_the_tour_takes_in_every_command():
    wanted = set()
    for commands in COMMANDS.values():
        for name, (target, _) in commands.items():
            module, _, attribute = target.partition(":")
            wanted |= leaves(name, getattr(importlib.import_module(f"bundwall.cli.{module}"), attribute))
    typed = "\n".join(TOUR)
    missing = {name for name in wanted if not re.search(rf"bundwall (--\w+ \S+ )*{name}( |$)", typed, re.M)}
    missing -= MAY_USE_THE_NETWORK | NEED_A_BOOTED_SYSTEM
    assert not missing, f"tour.sh needs a line for: {', '.join(sorted(missing))}"


def lay_out_files(folder):
    (folder / "sample").symlink_to(sample.FOLDER)
    (folder / "here").symlink_to(Path(__file__).parent)
    picture = Image.new("L", (900, 200), "white")
    ImageDraw.Draw(picture).text((40, 70), "Thickness survey of the line", font_size=48)
    for name in ("word.png", "word.jpg"):
        picture.save(folder / name)


def take_tour(wall):
    task = ""
    for line in TOUR:
        output = wall.run("env", f"task={task}", "bash", "-euo", "pipefail", "-c", line)
        assert wall.seen() == (0, []), line
        if line.endswith("--json"):
            task = json.loads(output).get("task", task)


def test_no_feature_tries_to_reach_the_network(tmp_path):
    ensure_model(models_folder(), WHISPER_TINY, print)
    lay_out_files(tmp_path)
    configuration = [f"--config.file={MONITORING}/prometheus.yml", "--web.listen-address=127.0.0.1:9090"]
    configuration.append("--storage.tsdb.path=scrapes")
    with (
        outer_wall(tmp_path) as wall,
        wall.start("prometheus", *configuration, stderr=subprocess.DEVNULL) as prometheus,
    ):
        try:
            take_tour(wall)
            scrapes = wall.run(
                "promtool", "query", "instant", "http://127.0.0.1:9090", "max_over_time(up[1h])"
            )
        finally:
            prometheus.kill()
            for state in ("state", "bundwall-demo/state"):
                wall.run("env", f"BUNDWALL_STATE={state}", "bundwall", "down")
        assert wall.seen() == (0, [])

        # A zero means something only if the counter counts. The resolver here is the dead end.
        wall.run("getent", "ahostsv4", "deliberate.invalid.", check=False)
        packets, destinations = wall.seen()
        assert packets > 0
        assert destinations == [[DEAD_END, "udp", 53]]

    assert "=> 1 " in scrapes
    inner = json.loads((tmp_path / "inner-wall.json").read_text())
    assert (inner["state"], inner["attempts"]) == ("AIR_GAPPED", [])
    assert inner["blocked_packets"] == inner["drill_packets"] > 0
    with zipfile.ZipFile(tmp_path / "packet.zip") as packet:
        models = json.loads(packet.read("models.json"))
    assert models["reading"]
    assert models["summary"]["hashes"]
