#pragma once

#include "base/direction.hpp"
#include "codec/format/profile.hpp"
#include "codec/format/state.hpp"

namespace snaprelay::codec {

/// What a frame is coded against.
struct Basis {
  /// Null: no profile. A reference was made under the same profile, direction and version.
  const Profile* profile = nullptr;
  Direction direction = Direction::to_client;
  /// Null: frame -1.
  const State* reference = nullptr;
  /// A guess at the thread's next reference, which is prefetched and never read.
  Bytes upcoming = {};

  /// Whether there is a reference, and this method made it.
  bool continues(Method method) const {
    return reference != nullptr && method_of(*reference) == method;
  }
};

enum class Form : uint8_t {
  /// `payload` is shorter than the frame, and decode() gives the frame and the state.
  coded,
  /// Send the frame itself; absorb() gives the state.
  stored,
};

}  // namespace snaprelay::codec
