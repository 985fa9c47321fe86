#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>

namespace snaprelay::link {

using Key = std::array<uint8_t, 32>;
/// Fresh bytes from the system's random source. Never use one twice.
using Seed = std::array<uint8_t, 32>;

/// Names a session on its route. 0 means none.
using ConnectionId = uint16_t;
/// Where every packet towards the server has its id, little-endian, so the kernel can steer by it.
inline constexpr size_t kConnectionIdOffset = 1;

/// A place in a sequence. Places in different sequences do not mix.
template <typename Tag>
struct Serial {
  constexpr Serial() = default;
  constexpr explicit Serial(uint64_t place) : value(place) {}

  constexpr auto operator<=>(const Serial&) const = default;
  /// In a sequence that counts from 1, 0 means none.
  constexpr explicit operator bool() const { return value != 0; }
  constexpr Serial operator+(uint64_t steps) const { return Serial(value + steps); }
  constexpr Serial operator-(uint64_t steps) const { return Serial(value - steps); }
  constexpr uint64_t operator-(Serial earlier) const { return value - earlier.value; }
  constexpr Serial& operator++() {
    ++value;
    return *this;
  }

  uint64_t value = 0;
};

/// Counts a direction's packets from 1 and is never reused.
using PacketNumber = Serial<struct PacketNumberTag>;
/// Names a frame on the wire. Ids rise from 1, with gaps.
using FrameId = Serial<struct FrameIdTag>;
/// Counts a lane's frames from 1. Only the sender knows it.
using Ordinal = Serial<struct OrdinalTag>;

/// The highest id that a packet can carry. The wire gives ids as distances back from it.
constexpr FrameId highest_frame_id(PacketNumber number) { return FrameId(number.value); }

}  // namespace snaprelay::link
