#pragma once

#include "net/address.hpp"

// Which worker a datagram goes to. The kernel runs the same rule that worker_for() computes, so
// that a session saved under one number of workers can be put where its datagrams will arrive.
namespace snaprelay::net {

/// By connection id if that is not 0, and otherwise by the sender's address and port.
size_t worker_for(const Address& sender, uint16_t connection_id, size_t workers);

/// Sets the rule for the SO_REUSEPORT group of this socket; false if the kernel refuses. With
/// `by_connection_id`, datagrams are read as link packets, with or without a PROXY header.
bool steer_group(int socket, size_t workers, bool by_connection_id);

}  // namespace snaprelay::net
