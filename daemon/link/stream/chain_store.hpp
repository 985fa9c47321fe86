#pragma once

#include <optional>
#include <vector>

#include "link/stream/chains.hpp"
#include "link/stream/reference_store.hpp"

namespace snaprelay::link {

/// Which packet brought a piece of a frame, and how.
struct Arrival {
  PacketNumber packet;
  /// When the peer's game sent the frame.
  Duration sent_at{};
  /// The packet was lost, and rows gave its piece.
  bool rebuilt = false;
};

/// The decoder's side of chains: the state of each chain's last decoded frame, and the frames that
/// came before the one that they are chained to.
class ChainStore {
 public:
  struct Waiting {
    FrameHead head;
    Arrival arrival;
    Instant since;
    Buffer payload;
  };

  ChainStore(size_t reference_limit_bytes, Workspace& workspace)
      : limit_bytes_(chain_budget_bytes(reference_limit_bytes)), workspace_(workspace) {}

  const ReferenceStore::Entry* find_tip(uint8_t lane, FrameId id) const;
  /// Takes the state.
  void add_tip(uint8_t lane, FrameId id, Epoch epoch, codec::State& state, Instant now);
  /// Only one frame is chained to each, so a tip goes once that is decoded.
  void remove_tip(uint8_t lane, FrameId id);

  void add_waiting(const FrameHead& head, const Arrival& arrival, Bytes payload, Instant now);
  bool is_waiting(FrameId id) const;
  bool is_awaited(FrameId id) const;
  /// Removes the oldest frame whose reference `is_settled`.
  template <typename IsSettled>
  std::optional<Waiting> take_ready(IsSettled is_settled) {
    for (auto at = waiting_.begin(); at != waiting_.end(); ++at) {
      if (is_settled(at->head.reference)) return take(at);
    }
    return std::nullopt;
  }

  /// Frees what is stale or over the limit, and returns how many waiting frames were among that.
  size_t evict(Instant now);
  size_t memory_bytes() const { return total_bytes_; }

 private:
  struct Tip {
    uint8_t lane = 0;
    Instant since;
    ReferenceStore::Entry entry;
  };

  Waiting take(std::vector<Waiting>::iterator waiting);
  void erase(std::vector<Tip>::iterator tip);

  size_t limit_bytes_;
  Workspace& workspace_;
  /// Oldest first.
  std::vector<Tip> tips_;
  /// By rising id.
  std::vector<Waiting> waiting_;
  size_t total_bytes_ = 0;
};

}  // namespace snaprelay::link
