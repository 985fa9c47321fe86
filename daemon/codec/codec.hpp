#pragma once

#include <array>
#include <memory>

#include "codec/format/basis.hpp"
#include "codec/format/versions.hpp"

namespace snaprelay::codec {

struct Placement;

namespace records {
struct Costs;
}

/// Frame + reference -> bits and back, in one version of the bitstream. It holds nothing that a
/// stream depends on, so one serves a whole thread.
class Codec {
 public:
  /// The version must be supported.
  explicit Codec(uint8_t version = kNewestVersion);
  ~Codec();

  /// `distance` counts the lane's frames since the reference (1 for the one before). The payload
  /// carries it. `next` receives the frame's state and must not be the reference. `placement` is
  /// this frame's, from a LaneSorter; without it, all frames count as one stream.
  Form encode(const Basis& basis, Bytes frame, uint32_t distance, Buffer& payload, State& next,
              const Placement* placement = nullptr);

  /// False if the payload is malformed or claims more than `limit_bytes`. Any bytes are safe.
  bool decode(const Basis& basis, Bytes payload, size_t limit_bytes, Buffer& frame, State& next);

  /// The state that encode() gave for a frame that it stored.
  void absorb(const Basis& basis, Bytes frame, State& next);

  /// Adds to `costs` where the bits went, if encode() gave `state` by the schema.
  void account(const Basis& basis, Bytes frame, uint32_t distance, const State& state,
               records::Costs& costs);

  /// Bounds the encoder's trials to about a millisecond until the next call. Without any call they
  /// have no bound. While frames are `waiting`, no lane repeats a review that another has held.
  void start_turn(bool waiting = false);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// A thread's codecs: one for each version that its peers have agreed on.
class Codecs {
 public:
  /// The version must be supported.
  Codec& of(uint8_t version);

  /// See Codec::start_turn().
  void start_turn(bool waiting);

 private:
  std::array<std::unique_ptr<Codec>, kNewestVersion - kOldestVersion + 1> codecs_;
  bool has_turns_ = false;
};

}  // namespace snaprelay::codec
