#pragma once

#include "net/address.hpp"

// A socket's error queue (IP_RECVERR). With it the kernel also reports a host that is unreachable
// and a datagram that a device's queue dropped, which it otherwise keeps to itself.
namespace snaprelay::net {

/// Switch it off before a socket goes to another process, which may be a release
/// that never reads the queue, and would be woken by it for ever.
void report_errors(int socket, const Ip& bound, bool on);

/// Reads a batch of reports, and returns how many say that nobody was there to receive.
size_t take_refusals(int socket);

/// Whether the errno says that nobody is there to receive.
bool is_refusal(int error);

}  // namespace snaprelay::net
