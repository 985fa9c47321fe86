#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace snaprelay::history {

/// Why a player lagged.
enum class Cause : uint8_t {
  server_stall,
  relay_overload,
  downlink_loss,
  uplink_loss,
  high_latency,
  jitter,
  client_silent,
  impairment,
};
/// For JSON, the log and metric labels, in the enum's order.
inline constexpr auto kCauseNames = std::to_array<std::string_view>(
    {"server_stall", "relay_overload", "downlink_loss", "uplink_loss", "high_latency", "jitter",
     "client_silent", "impairment"});
inline constexpr size_t kCauses = kCauseNames.size();
static_assert(kCauses == static_cast<size_t>(Cause::impairment) + 1);

constexpr std::string_view name(Cause cause) { return kCauseNames[static_cast<size_t>(cause)]; }

}  // namespace snaprelay::history
