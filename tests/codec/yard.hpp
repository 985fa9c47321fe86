#pragma once

#include <array>

#include "base/random.hpp"
#include "schema/schema.hpp"

namespace snaprelay::codec::testing {

/// A made-up game with physics, in integer arithmetic: crates that are kicked, tumble and come to
/// rest, and drones that steer, come and go.
class Yard {
 public:
  Yard(size_t crates, size_t drones, uint64_t seed);

  void tick();

  /// A head with a clock, then the crates, then the drones, whose values are floats.
  Buffer snapshot() const;
  /// Describes snapshot().
  schema::Schema schema() const;
  /// The crates alone, as 16-bit fields.
  Buffer packed_crates() const;

  using Format = Buffer (Yard::*)() const;
  std::vector<Buffer> play(Format format, size_t frames);

 private:
  using Triple = std::array<int32_t, 3>;

  /// y is up.
  struct Crate {
    /// In 2^20 parts.
    std::array<int64_t, 4> orientation = {0, 0, 0, 1 << 20};
    Triple spin = {}, place = {}, speed = {};

    void move();
    /// The largest component's index, the other three in 10 bits each, and the place.
    std::array<int32_t, 7> fields() const;
  };

  struct Drone {
    uint32_t id = 0;
    Triple place = {}, speed = {};
    int32_t heading = 0;
    uint32_t mode = 0;
  };

  int32_t within(int32_t most) { return static_cast<int32_t>(random_.below(2 * most + 1)) - most; }
  Drone launch(uint32_t id);

  Random random_;
  std::vector<Crate> crates_;
  std::vector<Drone> drones_;
  uint32_t time_ms_ = 0;
};

}  // namespace snaprelay::codec::testing
