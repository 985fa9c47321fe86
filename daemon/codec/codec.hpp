#pragma once

#include <array>
#include <memory>

#include "codec/format/basis.hpp"
#include "codec/format/versions.hpp"

namespace snaprelay::codec {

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
  /// carries it. `next` receives the frame's state and must not be the reference.
  Form encode(const Basis& basis, Bytes frame, uint32_t distance, Buffer& payload, State& next);

  /// False if the payload is malformed or claims more than `limit_bytes`. Any bytes are safe.
  bool decode(const Basis& basis, Bytes payload, size_t limit_bytes, Buffer& frame, State& next);

  /// The state that encode() gave for a frame that it stored.
  void absorb(const Basis& basis, Bytes frame, State& next);

  /// From now on encode() adds to `costs` where the bits of frames coded by schema go; null stops.
  void account_to(records::Costs* costs);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// A thread's codecs: one for each version that its peers have agreed on.
class Codecs {
 public:
  /// The version must be supported.
  Codec& of(uint8_t version);

 private:
  std::array<std::unique_ptr<Codec>, kNewestVersion - kOldestVersion + 1> codecs_;
};

}  // namespace snaprelay::codec
