#include "session/overload/backlog.hpp"

#include <algorithm>

#include "base/assert.hpp"

namespace snaprelay::session {
namespace {

/// Well below any game's tick, and above the time between two sends.
constexpr Duration kTickGap = std::chrono::milliseconds(2);
/// A stream with no gaps is cut into ticks of this length, or it could never be shed.
constexpr Duration kLongestTick = std::chrono::milliseconds(8);

/// Games split a snapshot near the MTU.
constexpr size_t kLeastPieceBytes = 900;
constexpr size_t kMostPieceBytes = 1500;
constexpr uint8_t kMostPieces = 64;
/// Added to both sizes when they are compared, so that the smallest are all alike.
constexpr size_t kSizeSlackBytes = 32;
/// Far more than games have. Beyond it, further kinds replace nothing.
constexpr size_t kMostKinds = 128;

/// The first byte counts as a tag while it repeats in four ticks of five.
constexpr int kTagMissPenalty = 4;
constexpr int kMostTagScore = 32;

/// Seconds of any game's traffic. The kernel's queue holds what comes after.
constexpr size_t kMostWaiting = 2048;
constexpr size_t kMostWaitingBytes = 1 << 20;
/// Room for this many is kept when it empties.
constexpr size_t kKeptCapacity = 16;

// Fixed classes of size would keep an old snapshot each time that a stream crosses their bound.
bool are_alike(size_t one_bytes, size_t other_bytes) {
  const auto [less, more] = std::minmax(one_bytes, other_bytes);
  return 2 * (more + kSizeSlackBytes) <= 3 * (less + kSizeSlackBytes);
}

/// One of each kind of the datagrams that will be handled.
class KindSet {
 public:
  explicit KindSet(bool tagged) : tagged_(tagged) {}

  bool contains(const Backlog::Waiting& datagram) const {
    return std::any_of(kinds_.begin(), kinds_.begin() + count_, [&](const Backlog::Waiting* kind) {
      // The sizes of a snapshot's later pieces tell nothing.
      return kind->piece == datagram.piece && (!tagged_ || kind->tag == datagram.tag) &&
             (datagram.piece > 0 || are_alike(kind->bytes.size(), datagram.bytes.size()));
    });
  }
  void insert(const Backlog::Waiting& datagram) {
    if (count_ < kinds_.size() && !contains(datagram)) kinds_[count_++] = &datagram;
  }

 private:
  bool tagged_;
  std::array<const Backlog::Waiting*, kMostKinds> kinds_;
  size_t count_ = 0;
};

}  // namespace

Backlog::Waiting Backlog::classify(Bytes datagram, Instant arrived_at) {
  const size_t size = datagram.size();
  uint8_t tag = 0;
  if (arrived_at - last_arrived_at_ >= kTickGap || arrived_at - tick_began_at_ >= kLongestTick) {
    ++tick_;
    tick_began_at_ = arrived_at;
    pieces_ = 0;
    if (size > 0) learn_tag(tag = datagram[0]);
  }
  last_arrived_at_ = arrived_at;
  const uint8_t piece = pieces_;
  const bool is_piece = size >= kLeastPieceBytes && size <= kMostPieceBytes;
  pieces_ = is_piece ? std::min<uint8_t>(pieces_ + 1, kMostPieces) : 0;
  return {datagram, {}, arrived_at, tick_, piece, tag};
}

void Backlog::learn_tag(uint8_t first_byte) {
  const bool repeats = std::ranges::find(recent_tags_, first_byte) != recent_tags_.end();
  if (!repeats) {
    std::shift_right(recent_tags_.begin(), recent_tags_.end(), 1);
    recent_tags_[0] = first_byte;
  }
  tag_score_ = static_cast<int8_t>(
      std::clamp(tag_score_ + (repeats ? 1 : -kTagMissPenalty), -kMostTagScore, kMostTagScore));
}

void Backlog::pass(Bytes datagram, Instant arrived_at) {
  SNAPRELAY_ASSERT(empty());
  begun_tick_ = classify(datagram, arrived_at).tick;
}

void Backlog::push(Bytes datagram, Instant arrived_at, link::Workspace& workspace) {
  lend(datagram, arrived_at);
  copy_lent(workspace);
}

void Backlog::lend(Bytes datagram, Instant arrived_at) {
  waiting_.push_back(classify(datagram, arrived_at));
  memory_bytes_ += datagram.size();
}

// Those that are lent came last, and a buffer from the workspace always has room.
void Backlog::copy_lent(link::Workspace& workspace) {
  for (size_t i = waiting_.size(); i > first_ && waiting_[i - 1].storage.capacity() == 0; --i) {
    Waiting& lent = waiting_[i - 1];
    lent.storage = workspace.take_buffer(lent.bytes.size());
    lent.storage.assign(lent.bytes.begin(), lent.bytes.end());
    lent.bytes = lent.storage;
  }
}

void Backlog::pop(link::Workspace& workspace) {
  SNAPRELAY_ASSERT(!empty());
  Waiting& handled = waiting_[first_++];
  begun_tick_ = handled.tick;
  memory_bytes_ -= handled.bytes.size();
  workspace.give_back(handled.storage);
  if (first_ < size()) return;
  waiting_.erase(waiting_.begin(), waiting_.begin() + static_cast<ptrdiff_t>(first_));
  first_ = 0;
  if (waiting_.empty() && waiting_.capacity() > kKeptCapacity) waiting_.shrink_to_fit();
}

size_t Backlog::shed_replaced(Instant keep_before, link::Workspace& workspace,
                              std::vector<Shed>* shed) {
  if (empty() || front().tick == waiting_.back().tick) return 0;
  KindSet newer(tag_score_ > 0);
  for (size_t end = waiting_.size(); end > first_;) {
    size_t begin = end - 1;
    while (begin > first_ && waiting_[begin - 1].tick == waiting_[begin].tick) --begin;
    const std::span<Waiting> tick(&waiting_[begin], end - begin);
    const bool replaced =
        tick[0].tick != begun_tick_ && tick[0].arrived_at >= keep_before &&
        std::ranges::all_of(tick, [&](const Waiting& each) { return newer.contains(each); });
    for (Waiting& each : tick) {
      if (replaced) {
        each.shed = true;
      } else {
        newer.insert(each);
      }
    }
    end = begin;
  }
  return remove_shed(workspace, shed);
}

size_t Backlog::shed_between(Instant keep_before, Instant keep_after, link::Workspace& workspace) {
  if (empty() || front().arrived_at >= keep_after) return 0;
  for (Waiting& each : std::span(waiting_).subspan(first_)) {
    if (each.arrived_at >= keep_before && each.arrived_at < keep_after) each.shed = true;
  }
  return remove_shed(workspace);
}

size_t Backlog::remove_shed(link::Workspace& workspace, std::vector<Shed>* shed) {
  for (Waiting& each : waiting_) {
    if (!each.shed) continue;
    if (shed != nullptr) shed->push_back({each.bytes.size(), each.arrived_at});
    memory_bytes_ -= each.bytes.size();
    workspace.give_back(each.storage);
  }
  return std::erase_if(waiting_, [](const Waiting& each) { return each.shed; });
}

bool Backlog::full() const { return size() >= kMostWaiting || memory_bytes_ >= kMostWaitingBytes; }

Duration Backlog::tick_interval() const {
  if (empty() || front().tick == waiting_.back().tick) return {};
  return (waiting_.back().arrived_at - front().arrived_at) / (waiting_.back().tick - front().tick);
}

}  // namespace snaprelay::session
