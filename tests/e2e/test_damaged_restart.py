"""A restart whose state is of no use."""

import os
import socket

from harness import route, store


def parcel_of(state, sockets):
    """What the descriptor store holds: a socket with the state and the other sockets in flight."""
    sender, parcel = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    with sender, os.fdopen(os.memfd_create("state"), "wb", buffering=0) as file:
        file.write(state)
        for descriptors in [file.fileno()], [each.fileno() for each in sockets]:
            socket.send_fds(sender, [b"\x01"], descriptors)
    return parcel


def test_state_that_cannot_be_read_frees_the_old_listener(relay, echo, peer):
    near = relay(route("forward", echo().address), start=False)
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener:
        listener.bind(near.address)
        parcel = parcel_of(b"snaprelay state\n\x07 from a later release", [listener])
    with parcel:
        store.start_with_parcel(near, parcel.fileno())
    near.wait_for_log("state is no use: its version is 7")
    assert peer().ask(b"ping", near.address) == b"ping"
