"""The dashboard's own queries, put to a real Prometheus that scrapes live, impaired relays."""

import contextlib
import os
import re
import threading

from harness import ROOT, free_address, host_port, route, wait_until
from harness.dashboard import DASHBOARD, PANELS, RULES, metric_names, queries
from harness.prometheus import Prometheus
from harness.traffic import snapshot, ticks

PLAYERS = 10
RATE_HZ = 120
FRAME_BYTES = len(snapshot(0, 20))


def favour(relay):
    """Time spent waiting for a core is part of the round trip, so ask for little of it."""
    for thread in os.listdir(f"/proc/{relay.process.pid}/task"):
        with contextlib.suppress(PermissionError):
            os.sched_setscheduler(int(thread), os.SCHED_RR, os.sched_param(1))


def keep_playing(entries, peer, cleanup):
    """One client for each entry address plays until the test ends."""
    clients = [(peer(), entry) for entry in entries]
    over = threading.Event()

    def play():
        for tick in ticks(10**6, RATE_HZ):
            if over.is_set():
                return
            frame = snapshot(tick, 20)
            for client, entry in clients:
                client.send(frame, entry)
    thread = threading.Thread(target=play)
    thread.start()
    cleanup.callback(thread.join)
    cleanup.callback(over.set)


def test_every_panel_has_data_and_the_numbers_are_true(relay, echo, peer, cleanup, tmp_path):
    server = echo(record=False).address
    near = relay(route("encode", server, impair={"delay": "20ms", "loss": "5%"}),
                 route("forward", server))
    far = relay(route("decode", near.address))
    favour(near)
    favour(far)
    keep_playing([far.address] * PLAYERS + [near.address_of("forward")], peer, cleanup)
    prometheus = Prometheus(tmp_path, [near, far], cleanup)
    scraped = "count(count_over_time(snaprelay_workers[1m]) >= 10) == 2"
    wait_until(lambda: prometheus.values(scraped), "ten scrapes", timeout=40, interval=0.5)

    for title in PANELS:
        for query in queries(title):
            assert prometheus.values(query), f"{title} has no data: {query}"
    for variable in DASHBOARD["templating"]["list"][1:]:
        selector, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
        assert len(prometheus.values(f"count by ({label}) ({selector})")) >= 2
    for title in "CPU", "Memory", "Uptime":
        assert len(prometheus.values(queries(title)[0])) == 2, f"{title} shows another job"

    prometheus.expect("Loss", 0.05)
    prometheus.expect("Loss by direction", 0.05)
    prometheus.expect("RTT percentiles", 0.040)
    # A busy machine really does delay one packet in a hundred, so look for a calm moment.
    prometheus.expect("p99 RTT", 0.040, seconds=1)
    prometheus.expect("Active impairment", 1, route="encode")

    # A link counts once, whichever of its ends are chosen.
    assert prometheus.values(queries("Players")[0]) == [PLAYERS + 1]
    assert prometheus.values(queries("Players")[0], route="encode|decode") == [PLAYERS]
    far_only = {"instance": host_port(far.metrics_address)}
    assert prometheus.values(queries("Players")[0], **far_only) == [PLAYERS]
    prometheus.expect("RTT percentiles", 0.040, **far_only)
    prometheus.expect("Bandwidth", PLAYERS * RATE_HZ * FRAME_BYTES * 0.95, seconds=3,
                      route="encode|decode")


def test_docs_dashboard_rules_and_metrics_agree_on_names(relay, keygen):
    running = relay(*(route(mode, free_address()) for mode in ("forward", "encode", "decode")),
                    route("encode", free_address(), name="encrypted", **keygen()[0]))
    served = dict(re.findall(r"^# TYPE (\w+) (\w+)$", running.get("/metrics")[1], re.MULTILINE))
    reference = (ROOT / "docs" / "metrics.md").read_text()
    assert dict(re.findall(r"^\| `(\w+)\S*` \| (counter|gauge|histogram) \|", reference,
                           re.MULTILINE)) == served

    promql = "\n".join(query for title in PANELS for query in queries(title)) + RULES
    assert metric_names(promql) <= served.keys()
    for page in [*ROOT.glob("docs/*.md"), *ROOT.glob("README.md")]:
        # The client library's functions share the prefix, and the metrics' suffixes set them apart.
        named = {name for name in metric_names(page.read_text())
                 if name.endswith(("_total", "_seconds"))}
        assert named <= served.keys(), page

    reasons = {labels["reason"] for name, labels, _ in running.samples()
               if name == "snaprelay_dropped_total"}
    drop_tables = reference.split("## Drop reasons")[1]
    assert set(re.findall(r"^\| `(\w+)` \|", drop_tables, re.MULTILINE)) == reasons
    for choices in re.findall(r'reason=~?"(.*?)"', promql):
        assert set(choices.split("|")) <= reasons
