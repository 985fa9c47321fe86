"""Helpers for testing the binary from outside."""

from .environment import (BINARY, ROOT, SHARED, need_full_run, need_ipv6, need_program, need_root,
                          need_shared, private_network, sanitized)
from .network import LOOPBACK, Echo, Peer, Tap, free_address, free_port, host_port
from .relay import Relay, http_get, route
from .waiting import wait_until

__all__ = ["BINARY", "LOOPBACK", "ROOT", "SHARED", "Echo", "Peer", "Relay", "Tap", "free_address",
           "free_port", "host_port", "http_get", "need_full_run", "need_ipv6", "need_program",
           "need_root", "need_shared", "private_network", "route", "sanitized", "wait_until"]
