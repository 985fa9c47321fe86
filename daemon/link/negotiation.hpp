#pragma once

#include "link/transport/handshake_wire.hpp"
#include "link/types.hpp"

// How the two ends come to their terms. A new term is offered, chosen and checked here.
namespace snaprelay::link {

/// The largest packet that an end with this `mtu` setting would send.
size_t mtu_ceiling(size_t setting, const ProtocolVersion& version, bool ipv6 = false);

/// The terms of a client's hello.
Terms make_offer(const Settings& settings);
/// The server's choice, without the id and the salt. Nothing if no version is common.
std::optional<Terms> choose_terms(const Hello& hello, const Terms& offer, const Settings& settings);
/// Whether a client may take a welcome's terms.
bool answers_offer(const Terms& terms, const Hello& hello, const Terms& offer);
/// Whether this build can run a session on those terms.
bool is_supported(const Terms& terms);

}  // namespace snaprelay::link
