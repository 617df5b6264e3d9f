"""The shipped configuration, alerts and dashboard, against Debian's promtool and Prometheus."""

import json
import math
import re
import subprocess

import pytest
import yaml

from bundwall.launcher.wall import DEAD_END
from tests.driver import eventually
from tests.launcher.namespaces import attempt
from tests.monitoring.watchers import MONITORING, fetch, prometheus

GRAFANA = MONITORING / "grafana"
PANELS = json.loads((GRAFANA / "dashboards/bundwall.json").read_text())["panels"]
QUERIES = [(panel["title"], target) for panel in PANELS for target in panel.get("targets", [])]
ALERTS = [
    rule
    for group in yaml.safe_load((MONITORING / "alerts.yml").read_text())["groups"]
    for rule in group["rules"]
]


@pytest.mark.parametrize("command", ["check config prometheus.yml", "test rules alerts.test.yml"])
def test_promtool_passes(command):
    done = subprocess.run(["promtool", *command.split()], cwd=MONITORING, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_each_alert_has_a_remedy_and_is_seen_both_firing_and_quiet():
    cases = yaml.safe_load((MONITORING / "alerts.test.yml").read_text())["tests"]
    seen = {
        (case["name"].partition(",")[0], "exp_samples" in check)
        for case in cases
        for check in case["promql_expr_test"]
    }
    assert seen == {(rule["alert"], fires) for rule in ALERTS for fires in (True, False)}
    assert all(rule["annotations"].keys() == {"summary", "remedy"} for rule in ALERTS)


def test_panels_use_the_provisioned_source_and_do_not_overlap():
    (source,) = yaml.safe_load((GRAFANA / "provisioning/datasources/bundwall.yml").read_text())["datasources"]
    assert {panel["datasource"]["uid"] for panel in PANELS if panel["type"] != "row"} == {source["uid"]}
    assert len({panel["id"] for panel in PANELS}) == len(PANELS)
    places = [panel["gridPos"] for panel in PANELS]
    cells = [(at["x"] + x, at["y"] + y) for at in places for x in range(at["w"]) for y in range(at["h"])]
    assert len(set(cells)) == len(cells)


def test_the_dashboard_and_alerts_name_only_metrics_that_exist(url):
    declared = set(re.findall(r"^# TYPE (\w+)", fetch(url), re.MULTILINE))
    expressions = " ".join(each["expr"] for each in [*ALERTS, *(target for _, target in QUERIES)])
    named = {re.sub("_(bucket|sum|count)$", "", name) for name in re.findall(r"bundwall_\w+", expressions)}
    assert named <= declared


def test_after_real_work_the_right_alerts_fire_and_each_query_has_data(watched, url, report, tmp_path):
    with prometheus(tmp_path, url) as query:

        def firing():
            found = {each["metric"]["alertname"] for each in query('ALERTS{alertstate="firing"}')}
            return found - {"DiskNearlyFull"}  # That depends on the machine.

        def has_data(target):
            found = query(re.sub(r"\$__(rate_interval|range)", "5m", target["expr"]))
            legend = set(re.findall(r"{{(\w+)}}", target["legendFormat"]))
            assert all(legend <= each["metric"].keys() for each in found), target
            return any(math.isfinite(float(each["value"][1])) for each in found)

        for rule in ALERTS:  # A counter that appeared only with its first event would raise no alert.
            for counter in re.findall(r"bundwall_\w+_total", rule["expr"]):
                assert eventually(lambda counter=counter: query(counter))
        watched.run("sovereignty", "drill")
        eventually(lambda: query('bundwall_blocked_packets_total{kind="drill"} offset 3s > 0'))
        assert firing() == set()

        watched.run(
            "inspect", report(4001, thin=("4,49;1,80", "1,79;1,80")), "--no-summary", "--out", tmp_path
        )
        attempt(watched, "intake", DEAD_END, 443)
        eventually(lambda: firing() == {"BlockedAttempt", "ReadingBelowMinimum"})
        assert [title for title, target in QUERIES if not has_data(target)] == []
