"""A real Prometheus that scrapes live relays twice a second."""

import contextlib
import json
import math
import subprocess
import urllib.parse

import pytest

from .dashboard import queries
from .environment import need_program
from .network import free_address, host_port
from .relay import http_get
from .waiting import wait_until


class Prometheus:
    def __init__(self, folder, relays, cleanup, rules="groups: []"):
        (folder / "rules.yml").write_text(rules)
        self.address = free_address()
        # It scrapes itself too, as a stranger whose process_* metrics must stay off the dashboard.
        targets = {"snaprelay": [each.metrics_address for each in relays], "other": [self.address]}
        (folder / "prometheus.yml").write_text(json.dumps({
            "global": {"scrape_interval": "500ms", "evaluation_interval": "500ms"},
            "rule_files": ["rules.yml"],
            "scrape_configs": [
                {"job_name": job, "static_configs": [{"targets": list(map(host_port, addresses))}]}
                for job, addresses in targets.items()]}))
        process = cleanup.enter_context(subprocess.Popen(
            [need_program("prometheus"), "--config.file=prometheus.yml", "--log.level=error",
             "--storage.tsdb.path=data", f"--web.listen-address={host_port(self.address)}"],
            cwd=folder))
        cleanup.callback(process.kill)
        wait_until(self._ready, "Prometheus")

    def _ready(self):
        with contextlib.suppress(ConnectionError):
            return http_get(self.address, "/-/ready")[0] == 200

    def series(self, query, seconds=60, instance=".*", route=".*"):
        """What a query gives as (labels, number), with the dashboard's variables filled in."""
        query = query.replace("$__rate_interval", f"{seconds}s").replace("$__range", f"{seconds}s")
        query = query.replace("$instance", instance).replace("$route", route)
        status, body = http_get(self.address, "/api/v1/query?query=" + urllib.parse.quote(query))
        assert status == 200, f"{query}: {body}"
        return [(sample["metric"], float(sample["value"][1]))
                for sample in json.loads(body)["data"]["result"]]

    def values(self, query, **variables):
        return [value for _, value in self.series(query, **variables) if math.isfinite(value)]

    def expect(self, title, value, index=0, **variables):
        """Waits until a panel shows `value`, within 10%."""
        shown = []

        def agrees():
            shown[:] = self.values(queries(title)[index], **variables)
            return shown and shown == pytest.approx([value] * len(shown), rel=0.1)
        try:
            wait_until(agrees, f"{title} to show {value}", timeout=40, interval=0.5)
        finally:
            print(f"{title} {variables}: expected {value:g}, shown {shown}")
