"""`snaprelay why` and the log's records. tests/session measures the diagnosis itself."""

import datetime
import json
import time

import jwt
import pytest

from harness import host_port, route, wait_until
from harness.match import LossyLine, Match, stalls_every_two_seconds
from harness.store import restart, start_supervised
from harness.traffic import settle


@pytest.fixture
def why(cli):
    def ask(relay, who, *flags):
        result = cli("why", who, "--socket", relay.admin_socket, *flags)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout) if "--json" in flags else result.stdout
    return ask


def records(relay, event):
    lines = [json.loads(line) for line in relay.log().splitlines(keepends=True)
             if line.endswith("\n")]
    return [line for line in lines if line.get("event") == event]


def play_for(relay, player_seconds):
    goal = relay.metric("snaprelay_player_seconds_total") + player_seconds
    wait_until(lambda: relay.metric("snaprelay_player_seconds_total") >= goal, "play", timeout=40,
               interval=0.2)


def episode_of(why, relay, who, cause):
    def named():
        return [each for each in why(relay, who, "--json")["episodes"] if each["cause"] == cause]
    return wait_until(named, cause, timeout=30, interval=0.5)[0]


@pytest.mark.full
def test_one_players_loss_and_everyones_stall_are_told_apart_after_they_have_left(
        relay, cleanup, why):
    match = cleanup.enter_context(Match())
    near = relay(route("encode", match.address), log={"format": "json"})
    line = cleanup.enter_context(LossyLine(near.address))
    line.rebind("127.0.0.7")
    far = relay(route("decode", line.address, name="bad"), route("decode", near.address))
    match.join(far.address_of("bad"))
    match.join(far.address_of("decode"))
    play_for(near, 2 * 6)

    began = time.time()
    line.losing = "to_server"
    episode_of(why, near, "127.0.0.7", "uplink_loss")
    line.losing = None
    match.server_sends = stalls_every_two_seconds
    episode_of(why, near, "127.0.0.7", "server_stall")
    far.stop()
    wait_until(lambda: len(records(near, "leave")) == 2, "the records")

    loss = episode_of(why, near, "127.0.0.7", "uplink_loss")
    assert loss["start"] == pytest.approx(began, abs=2)
    assert loss["others_on_server"] == {"present": 1, "affected": 0}
    stall = episode_of(why, near, loss["source"], "server_stall")
    assert stall["others_on_server"] == {"present": 1, "affected": 1}
    drawn = why(near, loss["address"])
    print(drawn)
    assert max(map(len, drawn.splitlines())) <= 80
    for words in "uplink lost", "game server stalled", "Nobody else had", "Others had it", "█":
        assert words in " ".join(drawn.split())

    assert {"uplink_loss", "server_stall"} <= {
        each["cause"] for each in records(near, "episode") if each["source"] == loss["source"]}
    leave, = [each for each in records(near, "leave") if each["source"] == loss["source"]]
    assert (leave["upstream"], leave["reason"]) == (host_port(match.address), "goodbye")
    assert leave["loss_to_server_percent"] > leave["loss_to_client_percent"] == 0
    assert leave["bytes_to_client"] > leave["wire_bytes_to_client"] > 0
    assert leave["rtt_ms"] > 0 and leave["duration_seconds"] > 8 and leave["cause"]


@pytest.mark.full
def test_a_stopped_relay_blames_itself_and_impairment_is_named(relay, cleanup, why, cli):
    match = cleanup.enter_context(Match())
    near = relay(route("encode", match.address))
    match.join(relay(route("decode", near.address)).address)
    play_for(near, 5)
    with near.paused():
        time.sleep(2.5)
    play_for(near, 6)
    assert cli("impair", "encode", "loss=30%", "--socket", near.admin_socket).returncode == 0
    play_for(near, 3)
    assert {each["cause"] for each in why(near, "127.0.0.1", "--json")["episodes"]} == {
        "relay_overload", "impairment"}


def test_it_says_when_nothing_was_wrong_and_when_it_knows_nobody(relay, echo, peer, why, cli):
    near = relay(route("forward", echo().address))
    client = peer()
    settle(client, near.address)
    play_for(near, 1)
    assert "Nothing was wrong" in why(near, host_port(client.address))
    assert why(near, "127.0.0.1", "--json", "--since", "10min")["episodes"] == []

    unknown = cli("why", "nobody\x1b[2J", "--socket", near.admin_socket)
    assert unknown.returncode == 1
    assert "found no session" in unknown.stderr and "\x1b" not in unknown.stderr
    stamp = json.loads(cli("top", "--json", "--socket", near.admin_socket).stdout)["time"]
    assert datetime.datetime.fromisoformat(stamp).timestamp() == pytest.approx(time.time(), abs=30)


def test_a_player_id_finds_its_sessions_and_stays_text(relay, echo, peer, keygen, tmp_path, why):
    player, key = "ada\x1b[2J", "thirty-two bytes or more of secret"
    (tmp_path / "secret").write_text(key)
    secret, public = keygen()
    near = relay(route("encode", None, **secret,
                       tokens={"key_file": tmp_path / "secret", "upstreams": ["127.0.0.0/8"]}),
                 log={"format": "json"})
    claims = {"sub": player, "upstream": host_port(echo().address), "exp": int(time.time()) + 600}
    far = relay(route("decode", near.address, token=jwt.encode(claims, key, "HS256"), **public))
    settle(peer(), far.address)
    assert [each["player"] for each in why(near, player, "--json")["sessions"]] == [player]
    assert "player ada\\x1b[2J," in why(near, player)
    assert wait_until(lambda: records(near, "join"))[0]["player"] == player


def test_every_player_of_a_match_start_is_recorded_and_browsers_are_rate_limited(relay, echo, peer):
    server = echo()
    near = relay(route("forward", server.address), log={"format": "json"})
    players, browsers = [peer() for _ in range(150)], [peer() for _ in range(150)]
    for browser in browsers:
        browser.ask(b"status?", near.address)
    for _ in range(4):
        for player in players:
            player.ask(host_port(player.address).encode(), near.address)
    near.stop()

    seen = {(sent.decode(), host_port(source))
            for sent, source in server.received if sent != b"status?"}
    joins = [(each["address"], each["source"]) for each in records(near, "join")]
    assert len(seen) == len(players) and all(joins.count(player) == 1 for player in seen)
    assert len(joins) - len(players) < len(browsers) / 2
    left = {(each["address"], each["source"]) for each in records(near, "leave")}
    assert left >= seen and len(left - seen) < len(browsers) / 2


def test_a_restart_records_each_sessions_figures_and_no_second_join(relay, echo, peer):
    near = start_supervised(
        relay(route("forward", echo().address), log={"format": "json"}, start=False))
    players = [peer() for _ in range(70)]
    for player in players:
        settle(player, near.address)
    restart(near)
    settle(players[0], near.address)
    joins, handovers = records(near, "join"), records(near, "handover")
    assert len(joins) == len(players)
    assert sorted(each["source"] for each in handovers) == sorted(each["source"] for each in joins)
    assert all(each["bytes_to_client"] > 0 for each in handovers)


def test_history_can_be_turned_off_by_a_reload(relay, echo, peer, cli):
    near = relay(route("forward", echo().address, idle_timeout="1s"),
                 history={"keep": "1h", "memory": "8MiB"})
    settle(peer(), near.address)
    near.wait_for_log("left after")
    ask = ["why", "127.0.0.1", "--socket", near.admin_socket]
    assert cli(*ask).returncode == 0
    near.settings["history"] = "off"
    near.reload()
    wait_until(lambda: cli(*ask).returncode == 1, "the history to go")
