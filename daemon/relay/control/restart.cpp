#include "relay/control/restart.hpp"

#include "relay/control/log.hpp"
#include "relay/control/parcel.hpp"
#include "relay/control/supervisor.hpp"

namespace snaprelay::relay {
namespace {

Descriptor pack_handover(const Handover& handover) {
  std::vector<int> sockets;
  sockets.reserve(handover.sockets.size());
  for (const Descriptor& socket : handover.sockets) sockets.push_back(socket.get());
  return pack_parcel(handover.state, sockets);
}

}  // namespace

std::unique_ptr<Relay> make_relay_with_sessions(const config::Settings& settings,
                                                metrics::Registry& registry) {
  Handover handover;
  // Only this process holds the spare, and only until something could be sent.
  Descriptor spare;
  try {
    if (const Descriptor parcel = supervisor::withdraw()) {
      ParcelContents contents = unpack_parcel(parcel.get());
      handover = {std::move(contents.descriptors), std::move(contents.state)};
      spare = pack_handover(handover);
    }
  } catch (const std::exception& error) {
    if (handover.state.empty()) log::warning("cannot take over the sessions: {}", error.what());
  }
  try {
    return std::make_unique<Relay>(settings, registry, std::move(handover));
  } catch (...) {
    if (spare) supervisor::deposit(spare);
    throw;
  }
}

void stop_and_leave_sessions(Relay& relay) {
  if (!supervisor::present()) return relay.stop();
  const size_t sessions = relay.session_count();
  try {
    supervisor::deposit(pack_handover(relay.stop_for_handover()));
    log::info("left {} session{} with systemd, in case this is a restart", sessions,
              sessions == 1 ? "" : "s");
  } catch (const std::exception& error) {
    log::error("cannot leave the sessions to the next process: {}", error.what());
  }
}

}  // namespace snaprelay::relay
