#!/usr/bin/python3
"""Prints the Grafana dashboard: dashboards/generate.py > dashboards/snaprelay.json"""

import json
from typing import Any

Json = dict[str, Any]
# A legend, and its PromQL.
Queries = dict[str, str]

SOURCE = {"type": "prometheus", "uid": "${datasource}"}
INSTANCE = 'instance=~"$instance"'
ROUTE = f'{INSTANCE}, route=~"$route"'
CODED = 'mode!="forward"'
ONCE = " A link counts once: at its encode end, or at its decode end if no encode route is chosen."


def series(name: str, *matchers: str) -> str:
    return f"snaprelay_{name}{{{', '.join([ROUTE, *matchers])}}}"


def rate(name: str, *matchers: str) -> str:
    return f"rate({series(name, *matchers)}[$__rate_interval])"


def once(name: str, *matchers: str) -> str:
    """A gauge or a counter's rate that both ends of a link report, from one end only."""
    read = rate if name.endswith(("_total", "_bucket")) else series
    server = read(name, *matchers, 'mode!="decode"')
    client = read(name, *matchers, 'mode="decode"')
    encoders = series("sessions", 'mode="encode"')
    return f"{server} or ({client} unless on () {encoders})"


def quantile(share: float, buckets: str, by: str = "le") -> str:
    return f"histogram_quantile({share}, sum by ({by}) ({buckets}))"


def percentiles(buckets: str) -> Queries:
    return {f"p{percent}": quantile(percent / 100, buckets) for percent in (50, 90, 99)}


def process(expression: str) -> str:
    """Other exporters have process_* metrics too."""
    return f"{expression} and on (job, instance) snaprelay_build_info"


def saved(by: str = "") -> str:
    wire, payload = once("wire_bytes_total", CODED), once("payload_bytes_total", CODED)
    return f"1 - sum {by}({wire}) / (sum {by}({payload}) > 0)"


def panel(kind: str, title: str, unit: str, description: str, queries: Queries) -> Json:
    targets = [{"refId": chr(ord("A") + index), "datasource": SOURCE, "expr": expression,
                "legendFormat": legend}
               for index, (legend, expression) in enumerate(queries.items())]
    return {"type": kind, "title": title, "description": description, "datasource": SOURCE,
            "targets": targets, "fieldConfig": {"defaults": {"unit": unit}, "overrides": []}}


def stat(title: str, unit: str, description: str, query: str, colours: dict[str, Any]) -> Json:
    made = panel("stat", title, unit, description, {title: query})
    made["options"] = {"colorMode": "value", "graphMode": "area",
                       "reduceOptions": {"calcs": ["last"]}}
    made["fieldConfig"]["defaults"] |= {
        "color": {"mode": "thresholds"},
        "thresholds": {"mode": "absolute", "steps": [
            {"color": colour, "value": start} for colour, start in colours.items()]}}
    return made


def graph(title: str, unit: str, description: str, queries: Queries) -> Json:
    made = panel("timeseries", title, unit, description, queries)
    made["options"] = {
        "legend": {"showLegend": True, "displayMode": "list", "placement": "bottom", "calcs": []},
        "tooltip": {"mode": "multi", "sort": "desc"}}
    made["fieldConfig"]["defaults"] |= {
        "color": {"mode": "palette-classic"},
        "custom": {"fillOpacity": 10, "showPoints": "never", "axisSoftMin": 0}}
    return made


def heat_map(title: str, unit: str, description: str, buckets: str) -> Json:
    made = panel("heatmap", title, "short", description, {"{{le}}": f"sum by (le) ({buckets})"})
    made["targets"][0]["format"] = "heatmap"
    made["maxDataPoints"] = 120
    made["options"] = {"calculate": False, "cellGap": 1, "yAxis": {"unit": unit},
                       "color": {"mode": "scheme", "scheme": "Oranges", "steps": 64},
                       "filterValues": {"le": 1e-9}, "tooltip": {"mode": "single"}}
    return made


RTT = once("rtt_seconds_bucket")
LOSS = (f"sum by (direction) ({rate('frames_lost_total')}) / "
        f"(sum by (direction) ({rate('frames_sent_total', CODED)}) > 0)")
DROPS = rate("dropped_total")

TOP = [
    stat("Players", "short", "Open sessions." + ONCE, f"sum({once('sessions')})", {"blue": None}),
    stat("p99 RTT", "s", "99% of the coded links' round trips were faster." + ONCE,
         quantile(0.99, RTT), {"green": None, "orange": 0.15, "red": 0.25}),
    stat("Loss", "percentunit", "Frames that the peer never got, in the worse direction.",
         f"max({LOSS})", {"green": None, "orange": 0.01, "red": 0.05}),
    stat("Bandwidth saved", "percentunit",
         "How much smaller the coded links are than the game's own bytes, with ACKs and resends."
         " Below 0, this game is better off on a forward route." + ONCE,
         saved(), {"red": None, "green": 0}),
]

NETWORK = [
    heat_map("RTT heat map", "s", "Round trips per second, by their length. A separate band is "
             "a group of players on another path." + ONCE, RTT),
    graph("RTT percentiles", "s", "The round trip of the coded link, without the time that the "
          "peer held its ACK." + ONCE, percentiles(RTT)),
    graph("Jitter", "s", "The change in transit time between packets, as each end receives them. "
          "On forward routes it is the change in the gap between arrivals.",
          {f"{{{{mode}}}} p{percent}": quantile(percent / 100, rate("jitter_seconds_bucket"),
                                                "le, mode") for percent in (50, 99)}),
    graph("Loss by direction", "percentunit", "Frames that the peer never got. The sender counts "
          "them, so to_server needs the decode end to be scraped.", {"{{direction}}": LOSS}),
    graph("Resends by reason", "pps", "tail and fragment follow loss. full_state means that the "
          "ends lost their common reference, and handshake that a connection is slow to open.",
          {"{{reason}}": f"sum by (reason) ({rate('resends_total')})"}),
    graph("Reference age", "short", "Frames between a frame and its reference: about RTT times "
          "the tick rate. An older reference makes a larger packet.",
          percentiles(rate("reference_age_frames_bucket"))),
]

TRAFFIC = [
    graph("Players by route", "short", "Open sessions." + ONCE,
          {"{{route}}": f"sum by (route) ({once('sessions')})"}),
    graph("Bandwidth", "Bps", "The game's bytes, and the UDP payload that carried them." + ONCE,
          {f"{label} {{{{direction}}}}": f"sum by (direction) ({once(name)})"
           for label, name in [("game", "payload_bytes_total"), ("wire", "wire_bytes_total")]}),
    graph("Saving by route", "percentunit", "Bandwidth saved on each coded route. Small inputs "
          "often grow on their way to the server." + ONCE,
          {"{{route}} {{direction}}": saved("by (route, direction) ")}),
    graph("Drops by reason", "pps", "Every datagram that a relay discarded. "
          "receive_queue_overflow is the kernel's: the relay did not read in time.",
          {"{{reason}}": f"sum by (reason) ({DROPS}) > 0 or on () "
                         f'label_replace(sum({DROPS}), "reason", "none", "", "")'}),
    graph("Sessions ended", "ops", "Why sessions closed. Most games leave by going idle." + ONCE,
          {"{{reason}}": f"sum by (reason) ({once('sessions_closed_total')})"}),
    graph("Active impairment", "bool_on_off", "On while a route delays or drops on purpose. "
          "`snaprelay impair ROUTE off` ends it.",
          {"{{route}} {{direction}}":
           f"max by (route, direction) ({series('impairment_active')})"}),
]

HEALTH = [
    graph("Processing time", "s", "From receiving a datagram to sending it, without injected "
          "delay.", percentiles(rate("processing_seconds_bucket"))),
    graph("CPU", "percentunit", "CPU time per worker thread. Near 100%, datagrams queue and drop.",
          {"{{instance}}": f"rate(process_cpu_seconds_total{{{INSTANCE}}}[$__rate_interval]) "
                           "/ on (job, instance) snaprelay_workers"}),
    graph("Memory", "bytes", "Resident memory, which should follow the number of players.",
          {"{{instance}}": process(f"process_resident_memory_bytes{{{INSTANCE}}}")}),
    graph("Limits in use", "percentunit", "At 100% of either, newcomers are refused.",
          {"{{instance}} descriptors": process(f"process_open_fds{{{INSTANCE}}} / process_max_fds"),
           "{{instance}} {{route}} sessions": f"{series('sessions')} / snaprelay_max_sessions"}),
    graph("Uptime", "s", "Time since the process started.",
          {"{{instance}}": process(f"time() - process_start_time_seconds{{{INSTANCE}}}")}),
    graph("Needs attention", "short", "How many relays or upstreams are in each state.",
          {"upstreams down": f"sum(1 - {series('upstream_up')})",
           "reload refused": f"sum(1 - snaprelay_config_last_reload_successful{{{INSTANCE}}})",
           "draining": f"sum(snaprelay_draining{{{INSTANCE}}})"}),
]


def laid_out() -> list[Json]:
    """The top row, then titled rows of three panels abreast on Grafana's 24 columns."""
    panels = [made | {"gridPos": {"x": 6 * index, "y": 0, "w": 6, "h": 4}}
              for index, made in enumerate(TOP)]
    top = 4
    for title, row in [("Network", NETWORK), ("Traffic", TRAFFIC), ("Process health", HEALTH)]:
        panels.append({"type": "row", "title": title, "collapsed": False, "panels": [],
                       "gridPos": {"x": 0, "y": top, "w": 24, "h": 1}})
        panels += [made | {"gridPos": {"x": index % 3 * 8, "y": top + 1 + index // 3 * 8,
                                       "w": 8, "h": 8}} for index, made in enumerate(row)]
        top += 1 + (len(row) + 2) // 3 * 8
    return [{"id": number} | made for number, made in enumerate(panels, 1)]


def label_variable(label: str, selector: str) -> Json:
    return {"type": "query", "name": label, "label": label.title(), "datasource": SOURCE,
            "query": f"label_values({selector}, {label})", "refresh": 2, "sort": 1, "multi": True,
            "includeAll": True, "allValue": ".*", "current": {"text": "All", "value": "$__all"}}


def dashboard() -> Json:
    return {
        "uid": "snaprelay", "title": "snaprelay", "tags": ["snaprelay"], "schemaVersion": 39,
        "description": "What the network and the relay did to a game's traffic.",
        "editable": True, "graphTooltip": 1, "refresh": "30s",
        "time": {"from": "now-1h", "to": "now"},
        "templating": {"list": [
            {"type": "datasource", "name": "datasource", "label": "Data source",
             "query": "prometheus", "refresh": 1},
            label_variable("instance", "snaprelay_build_info"),
            label_variable("route", f"snaprelay_sessions{{{INSTANCE}}}")]},
        "panels": laid_out()}


if __name__ == "__main__":
    print(json.dumps(dashboard(), indent=2))
