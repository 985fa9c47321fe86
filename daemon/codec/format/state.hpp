#pragma once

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

/// A state starts with its method, padded so that the record codec's part is aligned.
inline constexpr size_t kStateHeaderBytes = 8;

inline void start_state(Method method, State& state) {
  state.assign(kStateHeaderBytes, 0);
  state[0] = static_cast<uint8_t>(method);
}

/// How the frame that gave this state was coded or learned from.
inline Method method_of(const State& state) { return static_cast<Method>(Reader(state).u8()); }

/// The part that belongs to the codec that method_of() names.
inline Bytes body_of(const State& state) {
  SNAPRELAY_ASSERT(state.size() >= kStateHeaderBytes);
  return Bytes(state).subspan(kStateHeaderBytes);
}

}  // namespace snaprelay::codec
