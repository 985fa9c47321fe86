#!/usr/bin/python3
"""Prints the Grafana dashboard: dashboards/generate.py > dashboards/snaprelay.json"""

import json
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]
# A legend, and its PromQL.
Queries = dict[str, str]
# Makes a query of a metric's name and label matchers.
Reader = Callable[..., str]

SOURCE = {"type": "prometheus", "uid": "${datasource}"}
INSTANCE = 'instance=~"$instance"'
ROUTE = f'{INSTANCE}, route=~"$route"'
CODED = 'mode!="forward"'
ONCE = " A link counts once: at its encode end, or at its decode end if no encode route is chosen."


def series(name: str, *matchers: str) -> str:
    return f"snaprelay_{name}{{{', '.join([ROUTE, *matchers])}}}"


def rate(name: str, *matchers: str) -> str:
    return f"rate({series(name, *matchers)}[$__rate_interval])"


def total(name: str, *matchers: str) -> str:
    """A counter's growth over the period that the dashboard shows."""
    return f"increase({series(name, *matchers)}[$__range])"


def once(name: str, *matchers: str, counter: Reader = rate) -> str:
    """A gauge or a counter that both ends of a link report, from one end only."""
    read: Reader = series
    if name.endswith(("_total", "_bucket")):
        read = counter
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


def with_headers(kind: str, by: str = "", counter: Reader = rate) -> str:
    """The coded routes' payload or wire bytes, with their IP and UDP headers."""
    return "(" + " + ".join(f"sum {by}({once(kind + part, CODED, counter=counter)})"
                            for part in ("_bytes_total", "_header_bytes_total")) + ")"


def saved(by: str = "") -> str:
    return f"1 - {with_headers('wire', by)} / ({with_headers('payload', by)} > 0)"


def share_of(part: str, whole: str, by: str, counter: Reader = rate) -> str:
    return (f"sum by ({by}) ({once(part, counter=counter)}) / "
            f"(sum by ({by}) ({once(whole, counter=counter)}) > 0)")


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


def at_the_end(made: Json) -> Json:
    """For queries over the whole period, which need no graph."""
    for target in made["targets"]:
        target["instant"] = True
    return made


def table(title: str, unit: str, description: str, columns: Queries) -> Json:
    """A row for each set of labels, with the highest in the first column on top."""
    made = at_the_end(panel("table", title, unit, description, columns))
    for target in made["targets"]:
        target["format"] = "table"
    names = {f"Value #{target['refId']}": target["legendFormat"] for target in made["targets"]}
    made["options"] = {"showHeader": True,
                       "sortBy": [{"displayName": next(iter(columns)), "desc": True}]}
    made["transformations"] = [
        {"id": "merge", "options": {}},
        {"id": "organize", "options": {"excludeByName": {"Time": True}, "renameByName": names}}]
    return made


RTT = once("rtt_seconds_bucket")
LOSS = share_of("packets_lost_total", "packets_expected_total", "direction")
WORST_ROUTES = "topk(10, {})".format(
    share_of("lagging_seconds_total", "player_seconds_total", "instance, route", total))
ROUTE_LOSS = share_of("packets_lost_total", "packets_expected_total", "instance, route, direction",
                      total)
FRAMES_SENT = f"(sum by (direction) ({rate('frames_sent_total', CODED)}) > 0)"
FRAMES_LOST = f"sum by (direction) ({rate('frames_lost_total')})"
# Both ends count a repaired frame, and only its sender counts it as sent.
FRAMES_REPAIRED = " or ".join(
    rate("frames_repaired_total", f'mode="{mode}"', f'direction="{direction}"')
    for mode, direction in [("encode", "to_client"), ("decode", "to_server")])
DROPS = rate("dropped_total")

TOP = [
    stat("Players", "short", "Open sessions." + ONCE, f"sum({once('sessions')})", {"blue": None}),
    stat("p99 RTT", "s", "99% of the coded links' round trips were faster." + ONCE,
         quantile(0.99, RTT), {"green": None, "orange": 0.15, "red": 0.25}),
    stat("Loss", "percentunit", "Packets that the network lost, in the worse direction." + ONCE,
         f"max({LOSS})", {"green": None, "orange": 0.01, "red": 0.05}),
    stat("Lagging", "percentunit", "The share of the players' time that was within an episode. "
         "Two causes at once count twice." + ONCE,
         share_of("lagging_seconds_total", "player_seconds_total", ""),
         {"green": None, "orange": 0.05, "red": 0.25}),
    stat("Bandwidth saved", "percentunit",
         "How much smaller the coded links are than the game's own datagrams, with ACKs, resends "
         "and the IP and UDP headers of both. Below 0, this game is better off on a forward route."
         + ONCE, saved(), {"red": None, "green": 0}),
    at_the_end(stat(
        "Gigabytes saved", "decgbytes", "The same saving, added up over the chosen period." + ONCE,
        f"({with_headers('payload', counter=total)} - {with_headers('wire', counter=total)}) / 1e9",
        {"red": None, "green": 0})),
]

LAG = [
    graph("Lagging player-seconds by cause", "short", "Seconds of lag in each second, which is how "
          "many players lag at once. `snaprelay why WHO` tells one player's story." + ONCE,
          {"{{cause}}": f"sum by (cause) ({once('lagging_seconds_total')})"}),
    table("Worst routes", "percentunit", "The ten routes whose players lagged for the largest "
          "share of their time in the chosen period, and their worse direction's loss." + ONCE,
          {"lagging": WORST_ROUTES,
           "loss": f"max by (instance, route) ({ROUTE_LOSS}) and {WORST_ROUTES}"}),
    heat_map("Gaps in the servers' sending", "s", "From one tick of a game server to its next. A "
             "healthy server is one band, and its stalls lie above that." + ONCE,
             once("server_gap_seconds_bucket")),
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
    graph("Loss by direction", "percentunit", "Packets that the network lost, before any repair. "
          "Either end measures both directions." + ONCE, {"{{direction}}": LOSS}),
    graph("Frames lost, before and after repair", "percentunit", "The sender counts them, so "
          "to_server needs the decode end to be scraped. With repair off the two are the same.",
          {"{{direction}} before": f"(sum by (direction) ({FRAMES_REPAIRED}) + {FRAMES_LOST}) / "
                                   + FRAMES_SENT,
           "{{direction}} after": f"{FRAMES_LOST} / {FRAMES_SENT}"}),
    graph("Repair's share of the bytes", "percentunit", "What repair costs." + ONCE,
          {"{{direction}}": share_of("repair_bytes_total", "wire_bytes_total", "direction")}),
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
    graph("Needs attention", "short", "How many relays, workers or servers are in each state.",
          {"servers down": f"sum({series('server_down')}) or vector(0)",
           "servers silent": f"sum({series('server_silent')}) or vector(0)",
           "workers overloaded": f"sum({series('overloaded_workers')})",
           "upstreams refusing": f"sum(1 - {series('upstream_up')})",
           "reload refused": f"sum(1 - snaprelay_config_last_reload_successful{{{INSTANCE}}})",
           "draining": f"sum(snaprelay_draining{{{INSTANCE}}})"}),
]


def laid_out() -> list[Json]:
    """The top row, then titled rows of three panels abreast on Grafana's 24 columns."""
    panels = [made | {"gridPos": {"x": 4 * index, "y": 0, "w": 4, "h": 4}}
              for index, made in enumerate(TOP)]
    top = 4
    for title, row in [("Lag", LAG), ("Network", NETWORK), ("Traffic", TRAFFIC),
                       ("Process health", HEALTH)]:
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
