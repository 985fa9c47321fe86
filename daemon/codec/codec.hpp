#pragma once

#include <memory>

#include "base/bytes.hpp"
#include "base/direction.hpp"
#include "codec/profile.hpp"

namespace snaprelay::codec {

/// The bitstream's version, which the handshake negotiates.
inline constexpr uint8_t kVersion = 1;
inline constexpr size_t kLanes = 8;

namespace records {
struct Costs;
}

/// A frame and all that was derived from coding it, flat so that buffers can be pooled. Both ends
/// compute the same bytes, and its size is what counts against the reference budget.
using State = Buffer;

/// What a frame is coded against.
struct Basis {
  /// Null: no profile. A reference was made under the same profile and direction.
  const Profile* profile = nullptr;
  Direction direction = Direction::to_client;
  /// Null: frame -1.
  const State* reference = nullptr;
};

enum class Form : uint8_t {
  /// `payload` is shorter than the frame, and decode() gives the frame and the state.
  coded,
  /// Send the frame itself; absorb() gives the state.
  stored,
};

enum class Method : uint8_t {
  /// Byte by byte, with no layout.
  bytes,
  /// As records, in a layout that the encoder found.
  inferred,
  /// As records, by the profile's schema.
  schema,
};

/// How the frame that gave this state was coded or learned from.
Method method_of(const State& state);

/// Frame + reference -> bits and back. It holds nothing that a stream depends on, so one serves a
/// whole thread.
class Codec {
 public:
  Codec();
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
  struct Scratch;
  std::unique_ptr<Scratch> scratch_;
};

}  // namespace snaprelay::codec
