#pragma once

#include "codec/format/records/coder.hpp"

// What the codec has learned about the rigid bodies of one table.
namespace snaprelay::codec::records {

/// A body has three components of its rotation, then three of its position.
inline constexpr size_t kBodyValues = 6;
inline constexpr size_t kBodyShapes = 12;

/// The ways in which a body may be moving. The first three are on the ground.
enum BodyMode : uint8_t { waking, creeping, rolling, landing, flying };
inline constexpr size_t kBodyModes = 5;

struct ModeStats {
  /// Each has the weights of two inputs, axis by axis, in 2^13 parts.
  std::array<Weights, 1> turn = {};
  std::array<Weights, 3> step = {};
  /// What is known of a body weighs on the errors of its turn and of its step, in 2^12 parts.
  std::array<Weights, 2> error_weights = {};
  /// The means of what is known.
  Weights centres = {};
  /// For each value, how its error goes with the surprise at the value before, with that at the
  /// earlier ones, and with nothing.
  Weights latest = {0, 2048, 1536, 512, 1536, 1024};
  Weights earlier = {0, 0, 1536, 512, 512, 512};
  Weights bias = {};
  uint32_t seen = 0;
};

/// What bodies rest on and fall to.
struct Ground {
  /// For each axis, the commonest place of a body that wakes, and its lead in that vote.
  std::array<uint32_t, 3> places = {};
  std::array<uint8_t, 3> votes = {};
  uint8_t spare = 0;
  /// Half a body's width, in 256 parts of a unit, as far as tilting lifts it.
  uint32_t reach = 0;
  /// What a flying body's step loses in height from one frame to the next, in 1,024 parts.
  uint32_t fall = 0;
};

struct BodyStats {
  /// Starts from textbook motion: on the ground a body rolls, and in the air it falls.
  BodyStats() {
    for (const BodyMode mode : {waking, creeping, rolling}) {
      modes[mode].turn = {{{-8192, 0, -8192, 0, -8192, 0}}};
      modes[mode].step = {{{-12288, 0, -12288, 0, -16384, 0}, {}, {6144, 0, 6144, 0, 8192, -2048}}};
    }
    modes[landing].step[0] = {-4096, 0, -4096, 0, -4096, 0};
    modes[landing].step[2][5] = modes[flying].step[2][5] = 8192;
  }

  std::array<ModeStats, kBodyModes> modes;
  std::array<std::array<Distribution, kBodyShapes>, kBodyValues> errors;
  Ground ground;
  std::array<Bit, 16> largest;
  std::array<Bit, 2> moves;
  Bit runner_up;
  /// The mean logarithm of a step.
  int16_t step_level = 10 * kOctave;
};

}  // namespace snaprelay::codec::records
