"""The dashboard and the alert rules, as data."""

import json
import re

from .environment import ROOT

FOLDER = ROOT / "dashboards"
TEXT = (FOLDER / "snaprelay.json").read_text()
DASHBOARD = json.loads(TEXT)
PANELS = {panel["title"]: panel for panel in DASHBOARD["panels"] if panel["type"] != "row"}
RULES = (FOLDER / "prometheus" / "snaprelay-alerts.yml").read_text()


def queries(title):
    return [target["expr"] for target in PANELS[title]["targets"]]


def metric_names(text):
    """The metrics that a text names; a histogram's series count as the histogram."""
    return {re.sub(r"_(bucket|sum|count)$", "", name)
            for name in re.findall(r"\b(?:snaprelay|process)_[a-z_]+", text)}
