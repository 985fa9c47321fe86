#pragma once

#include "relay/relay.hpp"

// How sessions get from one process to the next under systemd:
//
//     relay::ExportedRoute -> Handover (state_format) -> parcel -> descriptor_store, and back.
namespace snaprelay::service {

/// A relay, not yet started, with the sessions that the previous process left. If it cannot be
/// made, they are left for the next try.
std::unique_ptr<relay::Relay> make_relay_with_sessions(const config::Settings& settings,
                                                       metrics::Registry& registry);

/// Stops the relay, and leaves its sessions to the next process. This one must then exit.
void stop_and_leave_sessions(std::unique_ptr<relay::Relay> relay);

}  // namespace snaprelay::service
