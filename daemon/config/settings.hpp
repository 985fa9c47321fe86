#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "config/address.hpp"
#include "impair/settings.hpp"
#include "link/types.hpp"
#include "session/history/limits.hpp"
#include "session/settings.hpp"

// Checked, typed settings, with their defaults. A limit of 0 is no limit.
namespace snaprelay::config {

enum class Mode : uint8_t { forward, encode, decode };

constexpr std::string_view name(Mode mode) {
  return mode == Mode::forward ? "forward" : mode == Mode::encode ? "encode" : "decode";
}

struct Impairment {
  impair::Settings settings;
  /// Whom it applies to; everyone if empty.
  std::vector<Cidr> clients;

  bool active() const { return settings.active(); }
  bool applies_to(const Ip& client) const {
    return active() && (clients.empty() || contains(clients, client));
  }
  bool operator==(const Impairment&) const = default;
};

/// One line for a log or a reply; "off" if it is not active.
std::string describe(const Impairment& impairment);

using Dejitter = session::Dejitter;

/// How a route checks the matchmaker's tokens.
struct Tokens {
  /// As a JWT's header spells it.
  std::string algorithm = "HS256";
  /// Shared secrets, or public keys in PEM.
  std::vector<std::string> keys;
  /// Empty if `aud` is not checked.
  std::string audience;
  /// The networks that a token may name.
  std::vector<Cidr> upstreams;
  /// For one token. A game may use a second socket, and a dead session lingers until it is idle.
  size_t max_sessions = 4;
  /// Longer than any match.
  Duration ticket_lifetime = std::chrono::hours(12);
};

enum class BalanceBy : uint8_t { address_and_port, address };
/// Which datagrams to the upstream get a PROXY v2 header.
enum class ProxyHeaders : uint8_t { none, every, first };

struct Route {
  /// Letters, digits, '_', '-' and '.'.
  std::string name;
  Position position;
  Mode mode = Mode::forward;
  HostPort listen;
  /// At least one, unless there are `tokens`. A range has as many ports as `listen`.
  std::vector<HostPort> upstreams;
  std::optional<Tokens> tokens;
  BalanceBy balance_by = BalanceBy::address_and_port;
  std::optional<Cidr> upstream_source;
  Position upstream_source_position;
  /// How often upstream names are looked up again; 0 for never.
  Duration resolve_interval = std::chrono::seconds(30);

  /// With the route's `schema` or `profile`, and its `server_key`.
  link::Settings link;
  /// Encode routes: none, one, or two during a rotation.
  std::vector<link::Key> secret_keys;
  /// Encode routes: also forward players who have no link.
  bool plain_clients = false;
  Dejitter dejitter;

  Duration idle_timeout = std::chrono::seconds(60);
  size_t max_sessions = 16384;
  /// Per IPv4 address or IPv6 /64.
  size_t max_sessions_per_address = 0;
  /// On the whole route.
  size_t max_new_sessions_per_second = 0;
  /// From one session's client.
  size_t max_packets_per_second = 0;
  /// What one session may have waiting for impairment or dejitter. Never 0.
  size_t delay_queue_bytes = 4 << 20;
  /// The receive and send buffers to ask for on the listening socket.
  size_t socket_buffer_bytes = 8 << 20;

  std::vector<Cidr> allow;
  std::vector<Cidr> deny;
  ProxyHeaders send_proxy_protocol = ProxyHeaders::none;
  /// The balancers whose PROXY v2 headers are believed.
  std::vector<Cidr> accept_proxy_protocol;

  Impairment impairment;

  bool admits(const Ip& client) const {
    return !contains(deny, client) && (allow.empty() || contains(allow, client));
  }
};

enum class LogLevel : uint8_t { debug, info, warning, error, off };
/// `automatic` is `journal` when stderr is the journal, else `text`.
enum class LogFormat : uint8_t { automatic, text, journal, json };

struct Log {
  LogLevel level = LogLevel::info;
  LogFormat format = LogFormat::automatic;
};

struct Admin {
  bool enabled = true;
  /// An absolute path that fits a sockaddr_un; empty for the default one.
  std::string socket;
  Position position;
};

inline constexpr unsigned kMaxWorkers = 64;

struct Settings {
  /// The file that these came from; empty if they came from flags.
  std::string path;
  Log log;
  /// No HTTP listener if absent.
  std::optional<HostPort> metrics_listen;
  Admin admin;
  history::Limits history;
  /// 0 for `auto`: one per core, up to kMaxWorkers.
  unsigned workers = 0;
  /// How long a drain waits for the last session.
  Duration drain_timeout = std::chrono::minutes(30);
  std::vector<Route> routes;
  /// The names of those that were read from systemd, whose copies are as old as this process.
  std::set<std::string> credentials;
};

}  // namespace snaprelay::config
