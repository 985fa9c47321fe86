#pragma once

#include "base/random.hpp"
#include "codec/format/profile.hpp"

namespace snaprelay::sim {

/// A made-up game's snapshots: a tick number, then entities that move, come and go.
class Game {
 public:
  Game(size_t entities, uint64_t seed);
  Buffer next_snapshot();

  /// Describes the snapshots in both directions. The name changes the profile's hash, and unused
  /// kinds make it larger.
  static std::shared_ptr<const codec::Profile> profile(std::string name, size_t unused_kinds = 0);

 private:
  struct Entity {
    uint32_t id;
    uint32_t position;
    uint32_t velocity;
  };
  Entity spawn();

  Random random_;
  std::vector<Entity> entities_;
  uint32_t tick_ = 0;
  uint32_t next_id_ = 0;
};

/// Bytes that will not shrink.
Buffer noise(size_t size_bytes, Random& random);

}  // namespace snaprelay::sim
