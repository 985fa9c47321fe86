#pragma once

#include <array>
#include <cstdint>

namespace snaprelay::link {

/// What a version of the protocol has. Code asks for a feature and never compares numbers.
struct ProtocolVersion {
  uint8_t number = 0;
  /// The server's `late_policy` message carries a reload to an open link.
  bool late_policy = false;
  /// `mtu: auto` may go past 1,200 bytes, and lost probes are announced.
  bool mtu_ceiling = false;
  /// Packets may have the repair form.
  bool repair = false;
  /// The peer watches its own queue by our stamps, so a frame that has waited states its age.
  bool true_stamps = false;
};

/// Oldest first. A released row never changes.
inline constexpr std::array kProtocolVersions = {
    ProtocolVersion{.number = 1},
    ProtocolVersion{
        .number = 2, .late_policy = true, .mtu_ceiling = true, .repair = true, .true_stamps = true},
};

/// The highest version that we have in that range, or null.
constexpr const ProtocolVersion* choose_version(uint64_t lowest, uint64_t highest) {
  const ProtocolVersion* chosen = nullptr;
  for (const ProtocolVersion& version : kProtocolVersions) {
    if (version.number >= lowest && version.number <= highest) chosen = &version;
  }
  return chosen;
}

constexpr const ProtocolVersion* find_version(uint64_t number) {
  return choose_version(number, number);
}

}  // namespace snaprelay::link
