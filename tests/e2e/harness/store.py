"""Stands in for systemd's descriptor store, so that a restart needs neither systemd nor root."""

import contextlib
import os
import socket
import threading


def restart(relay, meanwhile=lambda: None):
    """Restarts a relay that start_supervised() began, as `systemctl restart` would."""
    stored = []
    notify = _notify_socket(relay)

    def listen():
        while (received := socket.recv_fds(notify, 4096, 1))[0] != b"done":
            message, descriptors = received[:2]
            if b"FDSTORE=1" in message:
                stored.extend(descriptors)
            elif descriptors:  # A barrier: closing it says that all before it was read.
                os.close(descriptors[0])

    with notify:
        listener = threading.Thread(target=listen, daemon=True)
        listener.start()
        relay.stop()
        notify.sendto(b"done", notify.getsockname())
        listener.join()
    parcel, = stored
    meanwhile()
    try:
        start_with_parcel(relay, parcel)
    finally:
        os.close(parcel)


def start_with_parcel(relay, parcel):
    # Only the shell knows the process id, and the protocol wants the first descriptor at 3.
    script = f'LISTEN_PID=$$ LISTEN_FDS=1 LISTEN_FDNAMES=sessions exec "$@" 3<&{parcel}-'
    start_supervised(relay, prefix=["bash", "-c", script, "bash"], pass_fds=[parcel])


def start_supervised(relay, **options):
    return relay.start(env={**os.environ, "NOTIFY_SOCKET": str(relay.folder / "notify")}, **options)


def _notify_socket(relay):
    path = relay.folder / "notify"
    with contextlib.suppress(FileNotFoundError):
        path.unlink()
    notify = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    notify.bind(str(path))
    return notify
