#include "service/restart/restart.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "log/log.hpp"
#include "net/socket.hpp"
#include "relay/capacity.hpp"
#include "relay/shared/plan.hpp"
#include "service/restart/descriptor_store.hpp"
#include "service/restart/handover.hpp"
#include "service/restart/parcel.hpp"

namespace snaprelay::service {
namespace {

net::Descriptor pack_handover(const Handover& handover) {
  std::vector<int> sockets;
  sockets.reserve(handover.sockets.size());
  for (const auto& [inode, socket] : handover.sockets) sockets.push_back(socket.get());
  return pack_parcel(handover.state, sockets);
}

/// Closes each socket that would keep a route from its port, as one on 127.0.0.1:7777 does from
/// 0.0.0.0:7777. Kept for the next try, it would fail every try.
void close_sockets_in_the_way(Sockets& sockets, const std::vector<SavedRoute>& saved,
                              const config::Settings& settings) {
  // These were bound beside all the sockets, so none is in their way.
  std::set<std::pair<uint32_t, net::Ip>> listened;
  for (const SavedRoute& route : saved) listened.emplace(route.listen.port, route.listen.ip);
  bool has_moved = false;
  std::map<uint32_t, std::vector<net::Ip>> wanted_by_port;
  for (const config::Route& route : settings.routes) {
    for (size_t offset = 0; offset < relay::count_ports(route); ++offset) {
      const net::Address wanted = relay::wanted_address(route, offset);
      if (wanted.port == 0) continue;
      wanted_by_port[wanted.port].push_back(wanted.ip);
      has_moved |= !listened.contains({wanted.port, wanted.ip});
    }
  }
  if (!has_moved) return;
  std::erase_if(sockets, [&](const auto& entry) {
    const net::Address held = net::local_address(entry.second.get());
    const auto found = wanted_by_port.find(held.port);
    if (found == wanted_by_port.end()) return false;
    const std::vector<net::Ip>& ips = found->second;
    const auto overlaps = [&](const net::Ip& ip) {
      return ip.covers(held.ip) || held.ip.covers(ip);
    };
    return std::find(ips.begin(), ips.end(), held.ip) == ips.end() &&
           std::any_of(ips.begin(), ips.end(), overlaps);
  });
}

}  // namespace

std::unique_ptr<relay::Relay> make_relay_with_sessions(const config::Settings& settings,
                                                       metrics::Registry& registry) {
  // The sockets may be more than a login's usual limit.
  relay::raise_descriptor_limit();
  Handover handover;
  std::vector<SavedRoute> saved;
  // Only this process holds the spare, and only until something could be sent.
  net::Descriptor spare;
  try {
    if (const net::Descriptor parcel = descriptor_store::withdraw()) {
      ParcelContents contents = unpack_parcel(parcel.get());
      handover = {by_inode(std::move(contents.descriptors)), std::move(contents.state)};
      saved = read_routes(handover.state);
      close_sockets_in_the_way(handover.sockets, saved, settings);
      close_unusable_sockets(handover.sockets, saved);
      spare = pack_handover(handover);
    }
  } catch (const std::exception& error) {
    if (handover.state.empty()) log::warning("cannot take over the sessions: {}", error.what());
  }
  try {
    return std::make_unique<relay::Relay>(
        settings, registry, from_handover(std::move(handover.sockets), std::move(saved)));
  } catch (...) {
    if (spare) descriptor_store::deposit(spare);
    throw;
  }
}

void stop_and_leave_sessions(std::unique_ptr<relay::Relay> relay) {
  // Never destroyed: players wait until this process is gone, and the kernel frees it sooner.
  static relay::Relay* const leaving = relay.release();
  try {
    leaving->prepare_export();
    log::flush();
    const size_t sessions = leaving->session_count();
    descriptor_store::deposit(pack_handover(to_handover(leaving->stop_and_export())));
    log::info("left {} session{} with systemd, in case this is a restart", sessions,
              sessions == 1 ? "" : "s");
  } catch (const std::exception& error) {
    log::error("cannot leave the sessions to the next process: {}", error.what());
  }
}

}  // namespace snaprelay::service
