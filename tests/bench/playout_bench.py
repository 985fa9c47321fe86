#!/usr/bin/python3
"""Prints the tables of docs/playout.md: Pong, the shooter, and `dejitter` over real sockets."""

import argparse
import os
import socket
import struct
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import fmean

from processes import Bench, Figures, listen_port
from tables import Series, in_turn, print_table, spread

ROOT = Path(__file__).resolve().parents[2]
TICK_SECONDS = 1 / 60
WARM_UP_TICKS = 120
SO_TIMESTAMPNS = 35
TRANSITS = {"5–26 ms": {"delay": "15.5ms", "jitter": "10.5ms"}, "steady": {"delay": "15.5ms"}}
# The steady link shows how evenly this machine can deliver at all.
CASES = [("steady", "0%", "off"), ("5–26 ms", "0%", "off"), ("5–26 ms", "0%", "auto"),
         ("5–26 ms", "2%", "auto")]


def read_arrivals(player: socket.socket, arrived: dict[int, float]) -> None:
    """The kernel stamps each arrival, so this script's own lateness does not count."""
    while True:
        try:
            frame, notes, _, _ = player.recvmsg(2048, 64, socket.MSG_DONTWAIT)
        except BlockingIOError:
            return
        seconds, nanoseconds = struct.unpack("ll", notes[0][2])
        arrived[struct.unpack_from("<I", frame)[0]] = seconds + nanoseconds / 1e9


def stream(server: socket.socket, entry_port: int, seconds: float) -> Figures:
    sent: list[float] = []
    arrived: dict[int, float] = {}
    with socket.socket(type=socket.SOCK_DGRAM) as player:
        player.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
        player.sendto(b"join", ("127.0.0.1", entry_port))
        relay = server.recvfrom(64)[1]
        start = time.monotonic()
        for tick in range(WARM_UP_TICKS + round(seconds / TICK_SECONDS)):
            time.sleep(max(start + tick * TICK_SECONDS - time.monotonic(), 0))
            frame = struct.pack("<I196x", tick)
            sent.append(time.time())
            server.sendto(frame, relay)
            read_arrivals(player, arrived)
        time.sleep(0.1)
        read_arrivals(player, arrived)
    delays = [arrived[tick] - sent[tick] for tick in sorted(arrived) if tick >= WARM_UP_TICKS]
    # A gap differs from the server's by as much as the delay changed across it.
    even = [abs(after - before) <= 0.002 for before, after in zip(delays, delays[1:])]
    return {"even_percent": 100 * fmean(even), "delay_ms": 1000 * fmean(delays)}


def measure(bench: Bench, transit: str, loss: str, dejitter: str) -> Figures:
    network = TRANSITS[transit]
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        server.settimeout(10)
        encode = bench.route("encode", server.getsockname()[1],
                             impair={"to_client": {**network, "loss": loss}, "to_server": network})
        decode = bench.route("decode", listen_port(encode), dejitter=dejitter)
        with bench.snaprelay([encode], None), bench.snaprelay([decode], None) as decoder:
            figures = stream(server, decoder.port, bench.seconds)
            return {**figures, "underruns": decoder.metric("snaprelay_dejitter_underruns_total")}


def print_shooter_table(test_program: Path) -> None:
    for test in "IsSmoothAndTrue", "IsAsSmoothInProtobuf":
        output = subprocess.run([test_program, f"--gtest_filter=Shooter.{test}"], text=True,
                                env={**os.environ, "SNAPRELAY_SHOOTER_SECONDS": "600"},
                                stdout=subprocess.PIPE, check=False).stdout
        print_table(f"The shooter ({test})",
                    ["network and server", "delay", "frozen", "jumps", "error, p99",
                     "plain: frozen", "jumps", "error, p99"],
                    [line.strip("| ").split(" | ") for line in output.splitlines()
                     if line.startswith("|")])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["simulator", "dejitter"])
    parser.add_argument("--seconds", type=float, default=20, help="of each run over real sockets")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--binary", type=Path, default=ROOT / "build" / "snaprelay")
    arguments = parser.parse_args()
    if arguments.only != "dejitter":
        print("### Pong in the simulator\n", flush=True)
        subprocess.run([arguments.binary, "demo", "--simulate"], check=True)
        print_shooter_table(arguments.binary.parent / "tests" / "playout" / "playout_test")
    if arguments.only == "simulator":
        return
    results = {case: Series() for case in CASES}
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.binary.parent, arguments.binary, Path(folder), arguments.seconds)
        for case in in_turn(list(results), arguments.rounds):
            results[case].add(measure(bench, *case))
    print_table("De-jitter over real sockets",
                ["transit", "loss", "dejitter", "gaps within 2 ms, %", "delay, ms", "underruns"],
                [[*case, spread(own["even_percent"], 1), spread(own["delay_ms"], 1),
                  spread(own["underruns"])] for case, own in results.items()], labels=3)


if __name__ == "__main__":
    main()
