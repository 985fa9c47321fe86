#pragma once

#include "codec/codec.hpp"

namespace snaprelay::codec {

/// A state starts with its Method and its age, padded so that the record codec's part is aligned.
inline constexpr size_t kStateHeadBytes = 8;

/// The part that belongs to the codec that method_of() names.
inline Bytes body_of(const State& state) { return Bytes(state).subspan(kStateHeadBytes); }

}  // namespace snaprelay::codec
