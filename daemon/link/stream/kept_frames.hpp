#pragma once

#include "codec/codec.hpp"
#include "link/stream/frame_wire.hpp"
#include "link/stream/workspace.hpp"

namespace snaprelay::link {

/// Stands for the bookkeeping around a state. It is part of the protocol.
inline constexpr size_t kKeptOverheadBytes = 256;
/// What a kept frame counts against the budget, at both ends.
inline size_t kept_cost_bytes(const codec::State& state) {
  return state.size() + kKeptOverheadBytes;
}

/// The encoder's account of the frames that it has told the decoder to keep. A frame stays in the
/// account, without its state, until the decoder is known to have moved past it.
class KeptFrames {
 public:
  struct Entry {
    FrameId id;
    Ordinal ordinal;
    size_t cost_bytes = 0;
    /// False once it can no longer become a reference.
    bool usable = true;
    /// The first packet whose release message lets go of it, if any has.
    PacketNumber released_by;
    codec::State state;
  };

  KeptFrames(size_t limit_bytes, Workspace& workspace)
      : limit_bytes_(limit_bytes), workspace_(workspace) {}

  /// The newest ACKed frame of the lane, or null.
  const Entry* reference(uint8_t lane) const;
  /// Null unless the frame is kept and usable.
  const Entry* find(uint8_t lane, FrameId id) const;
  /// The oldest frame that awaits its ACK or, without one, the reference. May be null.
  const Entry* next_reference(uint8_t lane) const;
  void set_limit(size_t limit_bytes) { limit_bytes_ = limit_bytes; }
  /// Takes the state if the budget has room for it.
  bool keep(uint8_t lane, FrameId id, Ordinal ordinal, codec::State& state);

  /// The decoder has decoded `id` against `reference`.
  void on_acked(uint8_t lane, FrameId id, FrameId reference);
  void give_up(uint8_t lane, FrameId id);
  void give_up_all();

  /// The budget is stuck on frames that only a release message can free.
  bool wants_release() const { return wants_release_; }
  void write_release(PacketNumber number, Writer& out);
  void on_release_acked(PacketNumber number);

  size_t memory_bytes() const;

 private:
  struct Lane {
    /// By rising id.
    std::vector<Entry> entries;
    FrameId reference;
  };

  void give_up(Lane& lane, Entry& entry);
  void make_room();
  static bool awaits_ack(const Lane& lane, const Entry& entry) {
    return entry.usable && entry.id != lane.reference;
  }
  template <typename Predicate>
  void erase_if(Lane& lane, Predicate predicate);

  size_t limit_bytes_;
  Workspace& workspace_;
  std::array<Lane, codec::kLanes> lanes_;
  size_t total_bytes_ = 0;
  bool wants_release_ = false;
};

}  // namespace snaprelay::link
