#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

// Everything under codec/format is computed alike by both ends. A change here that alters a payload
// or a state needs a new version; a released version's bits never change.
namespace snaprelay::codec {

/// Every version from the oldest to the newest is implemented, and a handshake offers them all.
inline constexpr uint8_t kOldestVersion = 1;
inline constexpr uint8_t kNewestVersion = 2;

/// Version 2 is version 1 with hints, with layouts for Protobuf, MessagePack and bit streams,
/// with a change of method or layout that keeps the reference's frame, and with columnwise tables.
constexpr bool has_hints(uint8_t version) { return version >= 2; }

constexpr bool is_supported(uint8_t version) {
  return version >= kOldestVersion && version <= kNewestVersion;
}

/// The version to use with a peer that has those from `min` to `max`; nothing if there is none.
constexpr std::optional<uint8_t> highest_common_version(uint8_t min, uint8_t max) {
  const uint8_t version = std::min(max, kNewestVersion);
  return version >= min && is_supported(version) ? std::optional(version) : std::nullopt;
}

}  // namespace snaprelay::codec
