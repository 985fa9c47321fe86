#pragma once

#include <algorithm>

#include "base/assert.hpp"
#include "base/bytes.hpp"

namespace snaprelay::codec {

inline constexpr size_t kLanes = 8;

/// A frame and all that was derived from coding it, flat so that buffers can be pooled. Both ends
/// compute the same bytes, and its size is what counts against the reference budget.
using State = Buffer;

enum class Method : uint8_t {
  /// Byte by byte, with no layout.
  bytes,
  /// As records, in a layout that the encoder found.
  inferred,
  /// As records, by the profile's schema.
  schema,
};

/// The start of a state. Only the method matters to decoding; the rest paces the encoder's trials.
struct StateHeader {
  /// Keeps the record codec's part aligned.
  static constexpr size_t kSizeBytes = 8;

  static StateHeader of(const State& state) {
    Reader in(state);
    return {static_cast<Method>(in.u16()), in.u16(), in.u32()};
  }

  /// That of a frame coded by `method` against `reference`, which may be null.
  static StateHeader after(const State* reference, Method method) {
    if (reference == nullptr) return {method};
    const StateHeader last = of(*reference);
    if (last.method == method) return {method, last.setbacks, last.age + 1};
    if (last.method != Method::inferred) return {method, last.setbacks};
    const int setbacks = last.age < kLastingFrames ? std::min(last.setbacks + 1, kMostSetbacks) : 0;
    return {method, static_cast<uint16_t>(setbacks)};
  }

  void start(State& state) const {
    state.clear();
    Writer out(state);
    out.u16(static_cast<uint16_t>(method));
    out.u16(setbacks);
    out.u32(age);
  }

  Method method = Method::bytes;
  /// How many inferred layouts in a row did not last.
  uint16_t setbacks = 0;
  /// Frames before this one in its chain of references, since the method last changed.
  uint32_t age = 0;

 private:
  static constexpr uint32_t kLastingFrames = 256;
  static constexpr int kMostSetbacks = 6;
};

/// How the frame that gave this state was coded or learned from.
inline Method method_of(const State& state) { return StateHeader::of(state).method; }

/// The part that belongs to the codec that method_of() names.
inline Bytes body_of(const State& state) {
  SNAPRELAY_ASSERT(state.size() >= StateHeader::kSizeBytes);
  return Bytes(state).subspan(StateHeader::kSizeBytes);
}

}  // namespace snaprelay::codec
