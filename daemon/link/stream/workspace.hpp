#pragma once

#include <array>
#include <span>
#include <vector>

#include "codec/codec.hpp"
#include "link/stream/coding_order.hpp"
#include "link/stream/frame.hpp"
#include "schema/schema.hpp"

namespace snaprelay::link {

/// Scratch memory and spare buffers, shared by all the ends on one thread. It must outlive them.
class Workspace {
 public:
  /// A buffer with leftover contents, and with the capacity of its earlier use if there was one.
  Buffer take_buffer(size_t expected_bytes);
  /// For the state that follows one of this size. It calls free_unused_spares().
  Buffer take_state(size_t last_bytes, Instant now);
  /// Leaves `buffer` empty.
  void give_back(Buffer& buffer);
  /// Moves the contents to a smaller buffer if much of this one is unused.
  void trim(Buffer& buffer);
  /// Frees those that have lain unused for a while. It may be called at any rate.
  void free_unused_spares(Instant now);
  /// Frees all the spare buffers.
  void release_spares();

  /// Adds the bytes in `frame` to the frames that the packet in hand yields.
  void deliver(Frame described);
  std::span<const Frame> delivered() const { return delivered_; }
  void clear_delivered() { delivered_.clear(); }

  codec::Codecs codecs;
  CodingOrder coding_order;
  schema::Tables tables;
  Buffer packet;
  Buffer plaintext;
  Buffer payload;
  Buffer frame;

 private:
  static constexpr size_t kClasses = 112;

  struct Spares {
    std::vector<Buffer> buffers;
    /// The fewest that there have been since the last sweep.
    size_t unused = 0;
  };

  Buffer pop(Spares& spares);

  /// By size class, so that a small state never holds a large buffer.
  std::array<Spares, kClasses> spares_;
  size_t spare_bytes_ = 0;
  Instant next_sweep_at_{};
  std::vector<Frame> delivered_;
  std::vector<Buffer> delivered_bytes_;
};

}  // namespace snaprelay::link
