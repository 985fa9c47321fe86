#pragma once

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "log/log.hpp"

namespace snaprelay::relay {

/// The lines that traffic can cause on one route. Each topic has its own allowance, so a flood of
/// one kind hides no other. Ask before building a line: that costs more than a packet.
class RouteLog {
 public:
  enum Topic : uint8_t { sessions, refusals, upstreams, paths };
  /// Signs of a wrong set-up. Passers-by cause them too, so each is said once until the next
  /// reload.
  enum Hint : uint8_t { plain_client, no_handshake, schema_miss, kHints };

  void rename(const std::string& route) {
    if (route == route_ && !limiters_.empty()) return;
    route_ = route;
    limiters_ = {{"the sessions of route " + route, log::Level::info},
                 {"clients that route " + route + " refused", log::Level::warning, 0.2, 5},
                 {"the upstreams of route " + route, log::Level::warning, 0.5, 10},
                 {"the paths of route " + route, log::Level::warning, 0.5, 10}};
  }

  bool allows(Topic topic, Instant now) { return limiters_[topic].allow(now); }
  bool allows(Hint hint) { return !std::exchange(hinted_[hint], true); }
  void renew_hints() { hinted_ = {}; }

  template <typename... Args>
  void print(log::Level level, fmt::format_string<Args...> format, Args&&... args) const {
    log::print(level, "route {}: {}", route_, fmt::format(format, std::forward<Args>(args)...));
  }

  void report_suppressed(Instant now) {
    for (log::Limiter& limiter : limiters_) limiter.report(now);
  }

 private:
  std::string route_;
  std::vector<log::Limiter> limiters_;
  std::array<bool, kHints> hinted_{};
};

}  // namespace snaprelay::relay
