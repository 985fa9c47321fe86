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
  /// Leaves `buffer` empty.
  void give_back(Buffer& buffer);
  /// Moves the contents to a smaller buffer if much of this one is unused.
  void trim(Buffer& buffer);
  /// Frees the spare buffers.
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
  static constexpr size_t kClasses = 56;

  void free_spares(size_t bytes);

  /// By size class, so that a small state never holds a large buffer.
  std::array<std::vector<Buffer>, kClasses> spares_;
  /// How often each class has run out, and so how many spares it may keep.
  std::array<size_t, kClasses> wanted_{};
  size_t spare_bytes_ = 0;
  std::vector<Frame> delivered_;
  std::vector<Buffer> delivered_bytes_;
};

}  // namespace snaprelay::link
