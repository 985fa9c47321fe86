"""What can be checked of dashboards/ without a relay."""

import itertools
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness import BINARY, ROOT, need_program
from harness.dashboard import DASHBOARD, FOLDER, PANELS, RULES, TEXT

CASES = ROOT / "tests" / "dashboards"
# Grafana's types take any string for a unit. These are ids from its list of value formats.
UNITS = {"short", "s", "percentunit", "pps", "ops", "Bps", "bytes", "bool_on_off", "decgbytes"}


def run(*command, **options):
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                          timeout=180, **options)


def test_the_json_is_what_its_generator_prints():
    assert run(sys.executable, FOLDER / "generate.py").stdout == TEXT


def test_every_panel_has_a_known_type_and_unit_and_a_description():
    for title, panel in PANELS.items():
        assert panel["type"] in {"stat", "timeseries", "heatmap", "table"}, title
        assert panel["fieldConfig"]["defaults"]["unit"] in UNITS, title
        assert panel["description"], title
    assert set(re.findall(r'"unit": "(.*?)"', TEXT)) <= UNITS


def test_every_variable_is_declared_and_every_query_obeys_them():
    declared = {variable["name"] for variable in DASHBOARD["templating"]["list"]}
    assert declared == {"datasource", "instance", "route"}
    assert set(re.findall(r"\$\{?(\w+)", TEXT)) == declared | {
        "__rate_interval", "__range", "__all"}
    for title, panel in PANELS.items():
        for target in panel["targets"]:
            assert target["datasource"]["uid"] == "${datasource}", title
            assert 'instance=~"$instance"' in target["expr"], title


def test_panels_do_not_overlap():
    boxes = [panel["gridPos"] for panel in DASHBOARD["panels"]]
    cells = [cell for box in boxes for cell in itertools.product(
        range(box["x"], box["x"] + box["w"]), range(box["y"], box["y"] + box["h"]))]
    assert len(cells) == len(set(cells))
    assert max(x for x, _ in cells) < 24


def test_the_json_compiles_against_grafanas_types():
    npm = need_program("npm")
    folder = BINARY.parent / "grafana-types"
    shutil.copytree(CASES, folder, dirs_exist_ok=True)
    fetched = run(npm, "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline",
                  "--fetch-retries=0", "--fetch-timeout=30000", cwd=folder)
    if fetched.returncode != 0:
        pytest.skip(f"npm could not fetch Grafana's types: {fetched.stdout[-300:]}")

    # The spoilt copies show that the check can fail.
    sources = {"dashboard.ts": TEXT,
               "option.ts": TEXT.replace('"graphMode"', '"graphMod"'),
               "value.ts": TEXT.replace('"never"', '"nevr"'),
               "query.ts": TEXT.replace('"legendFormat"', '"legend"'),
               "type.ts": TEXT.replace('"type": "stat"', '"type": "stats"')}
    for name, text in sources.items():
        (folder / name).write_text(
            f"import type {{Checked}} from './types';\nexport const dashboard: Checked = {text}")
    report = run(folder / "node_modules/.bin/tsc", "--noEmit", "--strict", "--skipLibCheck",
                 "--target", "es2022", "--lib", "es2022", "--module", "esnext",
                 "--moduleResolution", "bundler", *sources, cwd=folder).stdout
    refused = set(re.findall(r"^(\S+\.ts)\(", report, re.MULTILINE))
    assert refused == sources.keys() - {"dashboard.ts"}, report[:4000]


@pytest.mark.parametrize("arguments", [("check", "config", FOLDER / "prometheus/prometheus.yml"),
                                       ("test", "rules", CASES / "alerts_test.yml")],
                         ids=["config", "rules"])
def test_promtool_passes(arguments):
    result = run(need_program("promtool", "prometheus"), *arguments)
    assert result.returncode == 0, result.stdout


def test_every_alert_has_a_runbook_line_a_case_and_a_row_in_the_docs():
    page = (ROOT / "docs" / "monitoring.md").read_text()
    alerts = dict(rule.split("\n", 1) for rule in RULES.split("- alert: ")[1:])
    assert all("runbook: " in rule and "summary: " in rule for rule in alerts.values())
    for text in page, (CASES / "alerts_test.yml").read_text():
        assert set(re.findall(r"\bSnaprelay[A-Z]\w+", text)) == alerts.keys()


def test_the_install_page_keeps_debians_own_prometheus_settings(tmp_path):
    promtool = need_program("promtool", "prometheus")
    config = tmp_path / "prometheus.yml"
    before = Path(shutil.copy("/etc/prometheus/prometheus.yml", config)).read_text()
    if "snaprelay" in before:
        pytest.skip("this machine's Prometheus has been set up for snaprelay already")
    page = (ROOT / "docs" / "install.md").read_text()
    steps = re.search(r"apt install prometheus\n(.*?)systemctl", page, re.DOTALL)[1]
    steps = steps.replace("/usr/share/snaprelay", str(ROOT)).replace("promtool", str(promtool))
    for _ in range(2):
        result = run("sh", "-ec", steps.replace("/etc/prometheus", str(tmp_path)))
        assert result.returncode == 0 and "1 rule files found" in result.stdout, result.stdout
    after = iter(config.read_text().splitlines())
    assert all(line in after for line in before.splitlines())
    assert config.read_text().count("job_name: snaprelay") == 1


@pytest.mark.full
def test_an_install_under_any_prefix_provisions_a_dashboard_that_exists(tmp_path):
    result = run("cmake", "--install", BINARY.parent / "packaging", "--prefix", tmp_path)
    assert result.returncode == 0, result.stdout
    provider = tmp_path / "share/snaprelay/dashboards/provisioning/dashboards/snaprelay.yaml"
    folder = Path(re.search(r"path: (.*)", provider.read_text())[1])
    assert folder.is_relative_to(tmp_path) and (folder / "snaprelay.json").read_text() == TEXT
