#pragma once

#include <optional>
#include <string>
#include <vector>

#include "relay/relay.hpp"

// The admin protocol: one line of JSON each way, described in docs/operating.md. Either side
// ignores members that it does not know.
namespace snaprelay::service {

inline constexpr int kAdminVersion = 1;

struct AdminRequest {
  /// One of those in admin_commands.cpp.
  std::string command;
  /// For "impair"; and for "drain" and "resume", which without it mean the whole relay.
  std::string route;
  std::vector<std::string> words;
  /// For "drain"; and for "kick", how long to refuse the player.
  std::optional<Duration> timeout;
  /// For "why": how far to look back.
  std::optional<Duration> since;

  /// Throws std::invalid_argument.
  static AdminRequest parse(std::string_view line);
  std::string line() const;
  bool operator==(const AdminRequest&) const = default;
};

struct ServiceStatus {
  std::string config_path;
  size_t workers = 0;
  bool draining = false;
  std::vector<relay::RouteInfo> routes;
};

/// "1 session", "2 sessions".
std::string counted(size_t count, const std::string& noun);

std::string admin_success(std::string_view message);
std::string admin_failure(std::string_view message);
std::string admin_report(const ServiceStatus& status,
                         const std::vector<relay::SessionInfo>& sessions);

}  // namespace snaprelay::service
