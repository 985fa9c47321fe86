"""Recorded snapshots cross a jittery, lossy link bit for bit."""

import struct

import pytest

from harness import ROOT, need_program, need_shared, route, wait_until
from harness.traffic import Ledger, join, read_trace, ticks

SCHEMAS = {"cubes_push": "cubes", "cubes_katamari": "cubes",
           "q3_ctf": "quake3", "q3_2v2": "quake3", "q3_duel": "quake3"}
LOSS = 0.05


@pytest.mark.parametrize("limit, rate_hz", [
    pytest.param(240, 120, id="start"),
    pytest.param(None, 400, id="whole", marks=pytest.mark.slow)])
@pytest.mark.parametrize("with_schema", [True, False], ids=["schema", "no_schema"])
@pytest.mark.parametrize("trace", SCHEMAS)
def test_a_trace_arrives_bit_exact(relay, tap, peer, trace, with_schema, limit, rate_hz):
    need_program("zstd")
    frames = read_trace(need_shared(f"traces/{trace}.trace.zst"), limit)
    schema = {"schema": ROOT / f"config/schemas/{SCHEMAS[trace]}.yaml"} if with_schema else {}
    server, client = peer(), peer()
    encoder = relay(route("encode", server.address, **schema))
    link = tap(encoder.address)
    decoder = relay(route("decode", link.address))
    player = join(client, decoder.address, server)

    link.delay, link.jitter, link.loss = 0.0155, 0.0105, LOSS
    down, up = Ledger(client), Ledger(server)
    for tick in ticks(len(frames), rate_hz):
        down.send(server, frames[tick], player)
        up.send(client, struct.pack("<4sII", b"move", tick, tick // 30 % 3), decoder.address)
        down.collect()
        up.collect()
    for ledger in down, up:
        ledger.expect((1 - 3 * LOSS) * len(frames))
        ledger.collect(quiet=0.1)
        assert ledger.arrived < len(frames)

    assert link.bytes("to_client") < sum(map(len, frames)) / 8
    assert max(map(len, link.packets["to_client"])) <= 1472
    assert encoder.metric("snaprelay_schema_misses_total") == 0
    assert not {"bad_frame", "bad_check", "malformed"} & {*encoder.drops(), *decoder.drops()}


def test_a_schema_given_to_the_encoder_alone_shrinks_a_running_session(coded, peer):
    need_program("zstd")
    frames = read_trace(need_shared("traces/q3_ctf.trace.zst"), 200)
    server, client = peer(), peer()
    encoder, decoder = coded(server.address)
    player = join(client, decoder.address, server)

    def wire_bytes():
        before = encoder.metric("snaprelay_wire_bytes_total", direction="to_client")
        for frame in frames:
            server.send(frame, player)
            assert client.receive()[0] == frame
            client.send(b"input", decoder.address)
            assert server.receive()[0] == b"input"
        return encoder.metric("snaprelay_wire_bytes_total", direction="to_client") - before

    wire_bytes()  # The codec learns meanwhile.
    without = wire_bytes()
    encoder.routes[0]["schema"] = ROOT / "config/schemas/quake3.yaml"
    encoder.reload()
    # The schema crosses the link at a background pace, which takes longer than a pass here.
    wait_until(lambda: wire_bytes() < 0.93 * without, "the schema to shrink the frames")
