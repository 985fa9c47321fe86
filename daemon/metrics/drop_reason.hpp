#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "link/types.hpp"

namespace snaprelay::metrics {

/// Why the relay itself discards a datagram. The link's own reasons are link::DropReason; both
/// are values of one label, and docs/metrics.md explains each.
enum class DropReason : uint8_t {
  session_limit,
  source_session_limit,
  session_rate,
  packet_rate,
  work_limit,
  overload,
  denied,
  kicked,
  draining,
  no_descriptors,
  no_ports,
  bad_proxy_header,
  loop,
  impairment,
  delay_queue_full,
  dejitter_queue_full,
  session_closed,
  workers_changed,
  receive_queue_overflow,
  send_queue_full,
  send_error,
  upstream_unreachable,
};
inline constexpr auto kDropReasonNames = std::to_array<std::string_view>({
    "session_limit",
    "source_session_limit",
    "session_rate",
    "packet_rate",
    "work_limit",
    "overload",
    "denied",
    "kicked",
    "draining",
    "no_descriptors",
    "no_ports",
    "bad_proxy_header",
    "loop",
    "impairment",
    "delay_queue_full",
    "dejitter_queue_full",
    "session_closed",
    "workers_changed",
    "receive_queue_overflow",
    "send_queue_full",
    "send_error",
    "upstream_unreachable",
});
static_assert(kDropReasonNames.size() == static_cast<size_t>(DropReason::upstream_unreachable) + 1);

enum class CloseReason : uint8_t {
  idle,
  evicted,
  goodbye,
  denied,
  route_removed,
  kicked,
  drained,
  replaced,
  unreachable,
  shutdown
};
inline constexpr auto kCloseReasonNames =
    std::to_array<std::string_view>({"idle", "evicted", "goodbye", "denied", "route_removed",
                                     "kicked", "drained", "replaced", "unreachable", "shutdown"});
static_assert(kCloseReasonNames.size() == static_cast<size_t>(CloseReason::shutdown) + 1);

}  // namespace snaprelay::metrics
