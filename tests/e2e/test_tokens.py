"""A matchmaker's tokens, with python3-jwt as the matchmaker."""

import base64
import ctypes
import hashlib
import hmac
import re
import subprocess
import time

import jwt
import pytest

from harness import (BINARY, ROOT, free_address, host_port, need_program, route, sanitized,
                     wait_until)
from harness.release import released_build
from harness.store import restart, start_supervised
from harness.traffic import settle

SECRET = "thirty-two bytes or more of secret"


def mint(server, sub="ada", key=SECRET, algorithm="HS256", seconds=60, **claims):
    """A claim of None is left out."""
    claims = {"sub": sub, "upstream": host_port(server), "exp": int(time.time()) + seconds,
              **claims}
    return jwt.encode({name: value for name, value in claims.items() if value is not None}, key,
                      algorithm)


@pytest.fixture
def door(relay, keygen, tmp_path):
    """door(**token_settings) starts a relay with one route. It has `public`, for its clients."""
    def make(workers=1, settings=None, **tokens):
        secret, public = keygen()
        (tmp_path / "secret").write_text(SECRET + "\n")
        tokens = {"key_file": tmp_path / "secret", "upstreams": ["127.0.0.0/24"], **tokens}
        made = relay(route("encode", None, name="door", tokens=tokens, **secret, **settings or {}),
                     workers=workers, log={"level": "debug"}, start=False)
        made.public = public
        return start_supervised(made)
    return make


@pytest.fixture
def site(relay):
    """site(door, name=token, ...) starts a relay with a decode route for each token."""
    def make(entrance, via=None, **tokens):
        return start_supervised(relay(
            *(route("decode", via or entrance.address, name=name, **entrance.public,
                    **{"token": token} if token else {}) for name, token in tokens.items()),
            start=False))
    return make


def test_each_player_reaches_the_server_that_the_token_names(door, site, echo, peer):
    entrance, servers = door(), {"a": echo(), "b": echo()}
    tokens = {"a": mint(servers["a"].address, "ada"),
              "b": mint(servers["b"].address, "b\x1b]0;x\x07\n\x9bö")}
    homes = site(entrance, **tokens)
    for name, server in servers.items():
        settle(peer(), homes.address_of(name))
        assert len(server.received) == 20

    assert {each["player"]: each["upstream"] for each in entrance.players()} == {
        jwt.decode(tokens[name], SECRET, ["HS256"])["sub"]: host_port(server.address)
        for name, server in servers.items()}
    entrance.wait_for_log(r"player ada\) connected")
    shown = entrance.command("top") + entrance.log() + homes.log()
    assert "b\\x1b]0;x\\x07\\x0a\\xc2\\x9bö" in shown and not re.search("[\x1b\x07\x9b]", shown)
    assert not any(part in shown for token in tokens.values() for part in token.split("."))


def test_a_bad_token_is_told_why_opens_nothing_and_evicts_nobody(door, site, echo, peer):
    server, outside = echo(), echo("127.0.1.1")
    entrance = door(audience="eu", settings={"max_sessions": 1})

    def token(address=server.address, aud="eu", **claims):
        return mint(address, aud=aud, **claims)

    invalid = {"forged": token(key="another"), "hs512": token(algorithm="HS512"),
               "unsigned": token(key=None, algorithm="none"), "junk": "a.b.c",
               "other_aud": token(aud="us"), "no_aud": token(aud=None), "no_exp": token(exp=None),
               "no_sub": token(sub=None), "early": token(nbf=int(time.time()) + 600),
               "outside": token(outside.address), "by_name": token("localhost:9")}
    homes = site(entrance, good=token(aud=["us", "eu"]), missing=None, expired=token(seconds=-1),
                 **invalid)
    player = peer()
    assert player.ask(b"hello", homes.address) == b"hello"
    for name, words in {"missing": "needs a token", "expired": "has expired",
                        **dict.fromkeys(invalid, "does not accept the token")}.items():
        peer().send(b"let me in", homes.address_of(name))
        homes.wait_for_log(f"route {name}: the upstream turns .* away: .*{words}")

    assert player.ask(b"still here", homes.address) == b"still here"
    assert entrance.metric("snaprelay_sessions_opened_total") == 1
    assert len(server.received) == 2 and not outside.received
    assert "not signed with this route's algorithm" in entrance.log()


def test_a_replayed_hello_opens_no_upstream_and_replaces_nobody(door, site, echo, peer, tap):
    xxhash = pytest.importorskip("xxhash")
    server, player, entrance = echo(), peer(), door(max_sessions=1)
    network, token = tap(entrance.address), mint(server.address)
    homes = site(entrance, network.address, ada=token)
    settle(player, homes.address)
    assert not any(token[40:60].encode() in each for each in network.packets["to_server"])
    hello, descriptors = network.packets["to_server"][0], entrance.descriptors()

    for _ in range(3):
        copycat = peer()
        cookie = copycat.ask(hello, entrance.address)[5:]
        replay = hello[:14] + cookie + hello[22:-4]
        check = xxhash.xxh3_64_intdigest(replay).to_bytes(8, "little")[:4]
        assert copycat.ask(replay + check, entrance.address)[0] == 0x81, "a welcome"
    assert entrance.descriptors() == descriptors
    assert [each["player"] for each in entrance.players() if each["player"]] == ["ada"]
    settle(player, homes.address)
    assert len(server.sources()) == 1
    assert entrance.metric("snaprelay_sessions_closed_total", reason="replaced") == 0


def test_a_tokens_newest_session_replaces_its_oldest(door, site, echo, peer):
    server, entrance = echo(), door(workers=2, max_sessions=2)
    homes = site(entrance, ada=mint(server.address), bob=mint(server.address, "bob"))
    peer().ask(b"bob", homes.address_of("bob"))
    for number in range(5):
        peer().ask(b"%d" % number, homes.address)
    wait_until(lambda: entrance.sessions() == 3)
    assert {each["source"] for each in entrance.players()} == {
        host_port(*server.sources(payload)) for payload in (b"bob", b"3", b"4")}


def test_a_session_outlives_its_token(door, site, echo, peer):
    server, player, entrance = echo(), peer(), door()
    token = mint(server.address, seconds=5)
    homes, latecomer = site(entrance, ada=token), site(entrance, ada=token)
    settle(player, homes.address)
    time.sleep(max(0, jwt.decode(token, options={"verify_signature": False})["exp"] - time.time()))
    peer().send(b"too late", latecomer.address)
    latecomer.wait_for_log("has expired")

    for running in entrance, homes:
        running.reload()
        restart(running)
    player.insist(b"after restarts", homes.address)
    assert [each["player"] for each in entrance.players()] == ["ada"]
    entrance.kill()
    entrance.start()
    player.insist(b"after a crash", homes.address)
    assert len(server.sources()) == 1

    # Asleep for so long that both ends forget the session.
    entrance.routes[0]["idle_timeout"] = "200ms"
    entrance.reload()
    wait_until(lambda: entrance.sessions() == homes.sessions() == 0)
    homes.reload()
    player.insist(b"after a sleep", homes.address)


@pytest.mark.parametrize("change", [{"upstreams": ["10.0.0.0/8"]}, {"audience": "new"}, {}],
                         ids=["network", "audience", "lifetime"])
def test_a_ticket_has_its_limits(door, site, echo, peer, tmp_path, change):
    entrance = door(ticket_lifetime="1h" if change else "0s")
    homes = site(entrance, ada=mint(echo().address))
    peer().ask(b"hello", homes.address)
    (tmp_path / "secret").write_text("so that only the ticket can get them in")
    entrance.routes[0]["tokens"].update(change)
    entrance.reload()
    peer().send(b"again", homes.address)
    homes.wait_for_log("does not accept the token")


def test_a_new_token_from_the_same_address_leads_to_the_new_server(door, site, echo, peer):
    first, second, player, entrance = echo(), echo(), peer(), door()
    homes = site(entrance, ada=mint(first.address))
    settle(player, homes.address)
    homes.kill()
    homes.routes[0]["token"] = mint(second.address, "bob")
    homes.start()
    assert player.ask(b"next match", homes.address) == b"next match"
    assert second.sources() and not first.sources(b"next match")
    assert [each["player"] for each in entrance.players()] == ["bob"]
    assert entrance.metric("snaprelay_sessions_opened_total") == 1


def test_the_matchmakers_keys_rotate(door, site, echo, peer, tmp_path):
    (tmp_path / "next").write_bytes(b"\0binary \xff" * 4)
    server, entrance = echo(), door(key_file=[tmp_path / "next", tmp_path / "secret"])
    homes = site(entrance, old=mint(server.address),
                 new=mint(server.address, key=(tmp_path / "next").read_bytes()))
    for name in "old", "new":
        assert peer().ask(b"hello", homes.address_of(name)) == b"hello"


@pytest.mark.parametrize("algorithm, kind", [
    ("ES256", ["EC", "-pkeyopt", "ec_paramgen_curve:P-256"]), ("RS256", ["RSA"])])
def test_a_public_key_checks_and_cannot_sign(door, site, echo, peer, tmp_path, algorithm, kind):
    pytest.importorskip("cryptography")
    openssl = need_program("openssl")
    private = subprocess.check_output([openssl, "genpkey", "-quiet", "-algorithm", *kind])
    public = subprocess.check_output([openssl, "pkey", "-pubout"], input=private)
    (tmp_path / "public").write_bytes(public)
    server, entrance = echo(), door(algorithm=algorithm, key_file=tmp_path / "public")
    body = mint(server.address).rpartition(".")[0]
    signature = base64.urlsafe_b64encode(hmac.digest(public, body.encode(), hashlib.sha256))
    homes = site(entrance, real=mint(server.address, key=private, algorithm=algorithm),
                 confused=f"{body}.{signature.decode().rstrip('=')}")
    assert peer().ask(b"hello", homes.address) == b"hello"
    peer().send(b"hello", homes.address_of("confused"))
    homes.wait_for_log("does not accept the token")


def test_a_kicked_player_is_refused_whatever_their_token(door, site, echo, peer):
    server, player, entrance = echo(), peer(), door(workers=2)
    homes = site(entrance, ada=mint(server.address), again=mint(server.address, seconds=99),
                 bob=mint(server.address, "bob"))
    settle(player, homes.address)
    assert "ended 1 session" in entrance.command("kick", "ada")
    peer().send(b"hello", homes.address_of("again"))
    homes.wait_for_log("route again: .*kicked")
    assert peer().ask(b"hello", homes.address_of("bob")) == b"hello"
    entrance.command("kick", "ada", "--for", "0s")
    player.insist(b"forgiven", homes.address)


def test_snaprelay_connect_takes_a_token_and_two_keys(door, echo, peer, keygen, cleanup):
    server, entrance, local = echo(), door(), free_address()

    def connect(token, listen):
        process = cleanup.enter_context(subprocess.Popen(
            [BINARY.with_name("snaprelay-connect"), host_port(entrance.address), "--listen",
             host_port(listen), "--key", keygen(f"next{listen[1]}")[1]["server_key"], "--key",
             entrance.public["server_key"], "--token", token],
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True))
        cleanup.callback(process.terminate)
        return process

    connect(mint(server.address), local)
    peer().insist(b"hello", local)
    assert [each["player"] for each in entrance.players()] == ["ada"]
    late = free_address()
    refused, player = connect(mint(server.address, seconds=-1), late), peer()

    def is_refused():
        player.send(b"hello", late)
        return entrance.metric("snaprelay_handshakes_refused_total", reason="token")
    wait_until(is_refused)
    assert any("expired" in line for line in refused.stdout)


def test_the_library_takes_a_token_and_tells_a_refusal(door, echo):
    if sanitized():
        pytest.skip("needs a library without sanitizers")
    server, entrance = echo(), door()
    library = ctypes.CDLL(BINARY.parent / "daemon/client/libsnaprelay.so.0")
    text, size = ctypes.c_char_p, ctypes.c_size_t

    class Options(ctypes.Structure):
        _fields_ = [("struct_size", size), ("server_key", text), ("others", size * 5),
                    ("token", text)]

    def result_of(token, key=entrance.public["server_key"]):
        options = Options(ctypes.sizeof(Options), key and key.encode(), token=token.encode())
        client, results = ctypes.c_void_p(), []
        if error := library.snaprelay_connect(host_port(entrance.address).encode(),
                                              ctypes.byref(options), ctypes.byref(client)):
            return error

        def is_answered():
            now_us = ctypes.c_int64(time.monotonic_ns() // 1000)
            library.snaprelay_send(client, b"hello", size(5), now_us)
            results.append(library.snaprelay_update(client, now_us))
            return results[-1] < 0 or server.received
        wait_until(is_answered)
        library.snaprelay_close(client)
        return results[-1]

    assert result_of(mint(server.address), key=None) == result_of("j" * 701) == -13
    assert result_of(mint(server.address, key="another")) == -28
    assert result_of(mint(server.address, seconds=-1)) == -29
    assert result_of(mint(server.address) + "\n") == 0


def test_the_manuals_matchmaker_is_let_in(door, site, echo, peer, tmp_path, monkeypatch):
    server, entrance = echo(), door()
    (tmp_path / "matchmaker.secret").write_text(SECRET + "\n")
    monkeypatch.chdir(tmp_path)
    code = re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs/matchmaking.md").read_text())[1]
    names = {}
    exec(code.replace("10.0.3.7:27015", host_port(server.address)), names)
    assert peer().ask(b"hello", site(entrance, ada=names["token"]).address) == b"hello"


def test_a_released_server_skips_a_token(relay, echo, peer, keygen):
    secret, public = keygen()
    old = relay(route("encode", echo().address, **secret), binary=released_build() / "snaprelay")
    for token in mint(old.address, "odd"), mint(old.address, "even"), mint(old.address, "a" * 300):
        homes = relay(route("decode", old.address, token=token, **public))
        assert peer().ask(b"hello", homes.address) == b"hello"


@pytest.mark.full
def test_a_fleet_of_matches_through_a_reload_and_a_restart(door, site, echo, peer):
    """20 servers and 200 players at a time. Half the matches end and are followed by others."""
    entrance = door(workers=2)
    servers = [echo() for _ in range(20)]
    matches = {f"m{match}p{seat}": match for match in range(30) for seat in range(10)}
    homes = site(entrance, **{name: mint(servers[match % 20].address, name, seconds=600)
                              for name, match in matches.items()})
    entries = {name: homes.address_of(name) for name in matches}
    playing = {name: peer() for name, match in matches.items() if match < 20}

    def play(phase, ticks=5):
        for tick in range(ticks):
            waiting = {name: f"{name} {phase} {tick}".encode() for name in playing}

            def all_answered():
                for name, payload in list(waiting.items()):
                    answers = playing[name].drain()
                    assert all(each.startswith(name.encode() + b" ") for each in answers)
                    if payload in answers:
                        del waiting[name]
                    else:
                        playing[name].send(payload, entries[name])
                return not waiting
            wait_until(all_answered, interval=0.1)

    def change_over(ended):
        for name, match in matches.items():
            if match in ended:
                del playing[name]
            elif match - 20 in ended:
                playing[name] = peer()
        homes.routes = [each for each in homes.routes if matches[each["name"]] not in ended]
        homes.reload()

    play("start")
    entrance.routes[0]["tokens"]["max_sessions"] = 2
    entrance.reload()
    change_over(range(5))
    play("reloaded")
    restart(entrance)
    assert entrance.metric("snaprelay_sessions_restored_total") == 200
    change_over(range(5, 10))
    play("restarted")

    wait_until(lambda: entrance.sessions() == 200)
    sources = {}
    for number, server in enumerate(servers):
        for payload, source in server.received:
            name = payload.split()[0].decode()
            assert matches[name] % 20 == number
            sources.setdefault(name, set()).add(source)
    assert sources.keys() == matches.keys() and all(len(each) == 1 for each in sources.values())
    assert {each["player"] for each in entrance.players()} == playing.keys()
