#include "client/arguments.hpp"
#include "client/system.hpp"
#include "connect/listen_address.hpp"
#include "connect/snaprelay_tunnel.h"
#include "connect/status_text.hpp"
#include "connect/tunnel.hpp"

struct snaprelay_tunnel : snaprelay::connect::Tunnel {
  using Tunnel::Tunnel;
};

namespace snaprelay::connect {
namespace {

using client::require;

/// The same limit as a decode route's.
constexpr int64_t kMaxDejitterUs = 2'000'000;
/// Longer than a route's default, so that the server decides when a resting player has left.
constexpr Duration kIdleTimeout = std::chrono::minutes(5);

session::Dejitter read_dejitter(int64_t delay_us) {
  using Kind = session::Dejitter::Kind;
  if (delay_us == 0) return {};
  if (delay_us == SNAPRELAY_ADAPTIVE) return {Kind::automatic};
  require(delay_us > 0 && delay_us <= kMaxDejitterUs);
  return {Kind::fixed, std::chrono::microseconds(delay_us)};
}

session::Settings read_settings(const snaprelay_tunnel_options& options) {
  snaprelay_options link_options{};
  link_options.server_key = options.server_key;
  link_options.second_server_key = options.second_server_key;
  link_options.token = options.token;
  link_options.mtu = options.mtu;
  session::Settings settings{.link = client::read_link_settings(link_options),
                             .dejitter = read_dejitter(options.dejitter_us),
                             .idle_timeout = kIdleTimeout};
  if (options.mtu == 0) settings.link.mtu = link::kAutoMtu;
  return settings;
}

Address read_listen_address(const char* text) {
  if (text == nullptr) return {Ip::loopback_v4()};
  try {
    const HostAndPort written = parse_listen_address(text);
    return {resolve_host(written.host).at(0), written.port};
  } catch (const std::exception&) {
    throw client::Failure(SNAPRELAY_ERROR_LISTEN);
  }
}

ServerLocator locate(const std::string& address) {
  std::vector<Address> addresses = client::resolve_server(address);
  ServerLocator::Resolve again;
  if (HostAndPort::split(address).is_name()) {
    again = [address] { return client::resolve_server(address); };
  }
  return {std::move(addresses), std::move(again),
          [](const Address& each) { return client::UdpSocket::source_for(each).has_value(); }};
}

}  // namespace

// C linkage makes these the functions that the header declares.
extern "C" {

SNAPRELAY_API int snaprelay_tunnel_open(const char* address,
                                        const snaprelay_tunnel_options* options,
                                        snaprelay_tunnel** tunnel) {
  return client::guarded([&] {
    require(tunnel != nullptr);
    *tunnel = nullptr;
    require(address != nullptr);
    const auto chosen = options ? client::read_struct(options) : snaprelay_tunnel_options{};
    [[maybe_unused]] const client::SocketLibrary library;
    session::Settings settings = read_settings(chosen);
    const Address listen = read_listen_address(chosen.listen);
    *tunnel = new snaprelay_tunnel(std::move(settings), listen, locate(address));
    return SNAPRELAY_OK;
  });
}

SNAPRELAY_API void snaprelay_tunnel_close(snaprelay_tunnel* tunnel) { delete tunnel; }

SNAPRELAY_API int snaprelay_tunnel_port(const snaprelay_tunnel* tunnel) {
  return tunnel ? int{tunnel->port()} : int{SNAPRELAY_ERROR_ARGUMENT};
}

SNAPRELAY_API int snaprelay_tunnel_status(const snaprelay_tunnel* tunnel) {
  return tunnel ? tunnel->report().status : int{SNAPRELAY_ERROR_ARGUMENT};
}

SNAPRELAY_API const char* snaprelay_tunnel_status_text(const snaprelay_tunnel* tunnel) {
  return tunnel ? status_text(tunnel->report()) : snaprelay_error_string(SNAPRELAY_ERROR_ARGUMENT);
}

SNAPRELAY_API int snaprelay_tunnel_get_stats(const snaprelay_tunnel* tunnel,
                                             snaprelay_stats* stats) {
  return client::guarded([&] {
    require(tunnel != nullptr);
    client::check_struct(stats);
    client::write_struct(tunnel->report().stats, stats);
    return SNAPRELAY_OK;
  });
}

SNAPRELAY_API const char* snaprelay_tunnel_error_string(int result) {
  return snaprelay_error_string(result);
}

}  // extern "C"
}  // namespace snaprelay::connect
