"""Faults from outside the relay, as a real Prometheus sees them from the server's side alone."""

import re
import time

import pytest

from harness import free_address, route, wait_until
from harness.dashboard import RULES, queries
from harness.match import RATE_HZ, LossyLine, Match, stalls_every_two_seconds
from harness.prometheus import Prometheus

# The shipped rules, with a second for each minute that they wait and three for each that they span.
QUICK_RULES = re.sub(r"\[(\d+)m\]", lambda found: f"[{3 * int(found[1])}s]",
                     re.sub(r"for: (\d+)m", r"for: \1s", RULES))


def alerts_ever_fired(prometheus):
    # A busy test machine really does overload a relay.
    fired = 'count_over_time(ALERTS{alertstate="firing", alertname!="SnaprelayOverloaded"}[10m])'
    return {(labels["route"], labels["alertname"]) for labels, _ in prometheus.series(fired)}


def expect_alerts(prometheus, expected, meanwhile=lambda: None):
    """Then goes on for longer than any of them waits, to see that no other follows."""
    def fired():
        meanwhile()
        return alerts_ever_fired(prometheus)
    try:
        wait_until(lambda: expected <= fired(), "the alerts", timeout=60, interval=0.5)
    finally:
        print(fired())
    end = time.monotonic() + 6
    wait_until(lambda: fired() != expected or time.monotonic() > end, "time", interval=0.5)
    assert fired() == expected


def test_failing_servers_page_and_servers_that_were_never_there_do_not(
        relay, peer, cleanup, tmp_path):
    matches = {name: cleanup.enter_context(Match())
               for name in ("crashed", "frozen", "stalling", "finished", "healthy")}
    near = relay(route("forward", free_address(), name="empty"),
                 *(route("forward", match.address, name=name) for name, match in matches.items()))
    prometheus = Prometheus(tmp_path, [near], cleanup, QUICK_RULES)
    for name, match in matches.items():
        match.join(near.address_of(name))
    wait_until(lambda: near.metric("snaprelay_player_seconds_total", route="frozen") >= 8, "play")

    matches["stalling"].server_sends = stalls_every_two_seconds
    matches["frozen"].server_sends = lambda seconds: False
    matches["crashed"].crashed = True
    matches["finished"].clients_send = False
    matches["finished"].crashed = True
    time.sleep(3)
    matches["crashed"].clients_send = matches["frozen"].clients_send = False
    browser = peer()
    expect_alerts(prometheus, {("crashed", "SnaprelayUpstreamDown"),
                               ("frozen", "SnaprelayServerSilent"),
                               ("stalling", "SnaprelayServerStalling")},
                  meanwhile=lambda: browser.send(b"status?", near.address_of("empty")))
    assert prometheus.values(queries("Needs attention")[0]) == [1]
    assert prometheus.values(queries("Needs attention")[1]) == [1]
    gaps = "histogram_quantile(0.995, " + queries("Gaps in the servers' sending")[0] + ")"
    assert 0.4 < prometheus.values(gaps, seconds=10, route="stalling")[0] <= 1
    assert prometheus.values(gaps.replace("0.995", "0.5"), route="healthy")[0] <= 0.04

    matches["frozen"].server_sends = lambda seconds: True
    wait_until(lambda: not prometheus.values("snaprelay_server_silent"), "the server's return")


def test_a_bad_network_for_the_match_alerts_and_one_bad_player_of_four_does_not(
        relay, cleanup, tmp_path):
    matches = {name: cleanup.enter_context(Match()) for name in ("lossy", "slow", "one")}
    near = relay(*(route("encode", match.address, name=name) for name, match in matches.items()))
    lines = {name: cleanup.enter_context(LossyLine(near.address_of(name))) for name in matches}
    lines["lossy"].losing = lines["one"].losing = "to_server"
    lines["slow"].delay = lines["one"].delay = 0.2
    far = relay(route("decode", near.address_of("one"), name="good"),
                *(route("decode", line.address, name=name) for name, line in lines.items()))
    prometheus = Prometheus(tmp_path, [near], cleanup, QUICK_RULES)
    for name, entry in [("lossy", "lossy")] * 2 + [("slow", "slow"), ("one", "one")] + [
            ("one", "good")] * 3:
        matches[name].join(far.address_of(entry))

    expect_alerts(prometheus, {("lossy", "SnaprelayHighLoss"), ("slow", "SnaprelayHighRtt")})
    prometheus.expect("Loss", 0.25, route="lossy")
    lag = prometheus.series(queries("Lagging player-seconds by cause")[0], 10, route="lossy")
    assert {labels["cause"]: value for labels, value in lag}["uplink_loss"] == pytest.approx(2, 0.2)
    worst = {labels["route"]: value
             for labels, value in prometheus.series(queries("Worst routes")[0], seconds=10)}
    assert min(worst, key=worst.get) == "one"
    assert worst["one"] > 0.2

    # The line's own count of what crossed it, against the game's.
    def on_the_line():
        packets = [each for way in lines["slow"].packets.values() for each in list(way)]
        return time.monotonic(), sum(len(packet) + 28 for packet in packets)
    before = on_the_line()
    time.sleep(5)
    seconds, coded = (now - then for now, then in zip(on_the_line(), before))
    plain = seconds * RATE_HZ * (matches["slow"].bytes_each_tick + 2 * 28)
    assert prometheus.values(queries("Bandwidth saved")[0], seconds=5, route="slow") == [
        pytest.approx(1 - coded / plain, abs=0.03)]
    prometheus.expect("Gigabytes saved", (plain - coded) / 1e9, seconds=5, route="slow")


def test_a_route_that_refuses_everyone_pages_and_one_wrong_key_among_players_does_not(
        relay, keygen, cleanup, tmp_path):
    (secret, right), (_, wrong) = keygen("right"), keygen("wrong")
    (tmp_path / "matchmaker").write_text("a secret of more than thirty-two bytes")
    match = cleanup.enter_context(Match())
    door = route("encode", match.address, name="token", **secret,
                 tokens={"key_file": tmp_path / "matchmaker", "upstreams": ["127.0.0.0/8"]})
    del door["upstream"]
    near = relay(door, *(route("encode", match.address, name=name, **secret)
                         for name in ("key", "one")))
    far = relay(route("decode", near.address_of("token"), name="token", token="a.b.c", **right),
                route("decode", near.address_of("key"), name="key", **wrong),
                route("decode", near.address_of("one"), name="one", **wrong),
                route("decode", near.address_of("one"), name="good", **right))
    prometheus = Prometheus(tmp_path, [near], cleanup, QUICK_RULES)
    for name in "good", "good", "good", "one", "key", "token":
        match.join(far.address_of(name))
    expect_alerts(prometheus, {("key", "SnaprelayRefusingEveryone"),
                               ("token", "SnaprelayRefusingEveryone")})
