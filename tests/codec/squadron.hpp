#pragma once

#include <array>

#include "base/bytes.hpp"
#include "base/random.hpp"

namespace snaprelay::codec::testing {

/// A made-up game in floats: planes that fly, spin and fire shots, serialised as teams do.
class Squadron {
 public:
  struct Options {
    size_t planes = 8;
    /// The chance in a frame that a plane fires.
    double fire = 0;
    /// A plane is brought up to date in about every other frame, some ticks late.
    bool is_ragged = false;
  };

  Squadron(Options options, uint64_t seed);

  /// Two ticks of 1/120 s.
  void advance();

  /// Packed: a tick and two counts, 27 bytes a plane and 19 a shot.
  Buffer as_packed() const;
  /// Each array of 28-byte records after its own count. Places are eighths.
  Buffer as_twin_arrays() const;
  /// Places and velocities in hundredths, as floats and as integers.
  Buffer as_hundredths() const;
  Buffer as_integers() const;
  /// Four floats and the spin; the smallest three in 20 bits and the spin; those unpacked again.
  Buffer as_quaternions() const;
  Buffer as_smallest_three() const;
  Buffer as_unpacked() const;
  /// The first planes as the members of one struct, whose fields all differ.
  Buffer as_telemetry() const;
  /// The integers of planes and shots.
  Buffer as_protobuf() const;
  Buffer as_msgpack() const;

  using Format = Buffer (Squadron::*)() const;
  std::vector<Buffer> fly(Format format, size_t frames);

 private:
  using Vector = std::array<float, 3>;

  struct Craft {
    uint32_t id = 0;
    Vector place{}, speed{}, spin{};
    std::array<double, 4> rotation = {0, 0, 0, 1};
    uint32_t age = 0;

    void tick();
    /// The id, then the place and the speed in hundredths.
    std::array<int32_t, 7> integers() const;
    /// Which component is the largest, and the other three.
    std::array<uint32_t, 4> smallest_three() const;
  };

  float within(float most);
  Vector any_vector(float most) { return {within(most), within(most), within(most)}; }

  Options options_;
  Random random_;
  std::vector<Craft> planes_;
  /// The planes as they were last brought up to date.
  std::vector<Craft> shown_;
  std::vector<Craft> shots_;
  uint32_t tick_ = 0;
  uint32_t fired_ = 0;
};

}  // namespace snaprelay::codec::testing
