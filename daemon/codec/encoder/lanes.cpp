#include "codec/encoder/lanes.hpp"

#include <algorithm>
#include <array>

#include "base/hash.hpp"
#include "codec/encoder/compression_backoff.hpp"
#include "codec/encoder/sketch.hpp"
#include "codec/format/profile_parts.hpp"

namespace snaprelay::codec {
namespace {

/// Enough to see the pieces of a split snapshot come round again.
constexpr size_t kRecentFrames = 32;
/// Frames this different have nothing in common, so the newest is as near as any.
constexpr int kUnrelated = 64;
/// Signs that a lane interleaves two streams, less the signs against, before it is split.
constexpr int kSplitVotes = 16;
/// A lane that has had no frame for either of these may be given to another stream.
constexpr uint64_t kIdleFrames = 256;
constexpr Duration kIdleTime = std::chrono::seconds(10);

/// Numbers the pieces of a game that splits each snapshot over several datagrams. They look alike,
/// and their content shifts from tick to tick, so only their place in the burst tells them apart.
class BurstCounter {
 public:
  /// 0 for a first piece, and for any frame that is no piece.
  size_t place(size_t frame_bytes, Instant now) {
    if (frame_bytes < kLeastPieceBytes) return 0;
    if (last_was_full_) {
      const bool continues = now - last_time_ < kBurstGap;
      // Bursts must be the rule: a stall also makes one, out of whole snapshots.
      if (place_ == 0) habit_ = std::clamp(habit_ + (continues ? 1 : -2), 0, 2 * kHabit);
      place_ = continues ? place_ + 1 : 0;
    } else {
      place_ = 0;
    }
    last_was_full_ = frame_bytes >= kLeastFullBytes && frame_bytes <= kMostFullBytes;
    last_time_ = now;
    return habit_ >= kHabit && place_ <= kMostPlace ? place_ : 0;
  }

 private:
  /// Well below any game's tick, and above the time between two sends.
  static constexpr Duration kBurstGap = std::chrono::milliseconds(2);
  static constexpr size_t kLeastPieceBytes = 64;
  /// Games split near the MTU.
  static constexpr size_t kLeastFullBytes = 900;
  static constexpr size_t kMostFullBytes = 1500;
  /// Leaves two lanes to the other messages.
  static constexpr size_t kMostPlace = kLanes - 3;
  /// Bursts seen, less twice the lone full frames, before places count.
  static constexpr int kHabit = 4;

  Instant last_time_;
  bool last_was_full_ = false;
  size_t place_ = 0;
  int habit_ = 0;
};

struct SeenFrame {
  Sketch sketch;
  /// Frames share a lane only if this is equal: the place in a burst, or kLanes plus a schema's
  /// kind.
  size_t kind = 0;
  /// Counts from 1; 0 marks an empty slot.
  uint64_t number = 0;
  uint8_t lane = 0;
};

struct SortedLane {
  SeenFrame last;
  Instant last_time;
  int votes = 0;
  CompressionBackoff backoff;
  LaneChoice choice;
};

}  // namespace

struct LaneSorter::Lanes {
  struct Nearest {
    const SeenFrame* frame = nullptr;
    int difference = 0;
  };

  Nearest find_nearest(const SeenFrame& frame) const {
    Nearest nearest;
    const auto consider = [&](const SeenFrame& other) {
      if (other.number == 0 || other.kind != frame.kind) return;
      if (frame.kind == 0 && !may_share_lane(frame.sketch, other.sketch)) return;
      // A frame that a lane has moved on from must be clearly nearer to count.
      const int handicap = other.number == lanes[other.lane].last.number ? 0 : 2;
      const int apart = std::min(difference(frame.sketch, other.sketch) + handicap, kUnrelated);
      if (nearest.frame == nullptr || apart < nearest.difference ||
          (apart == nearest.difference && other.number > nearest.frame->number)) {
        nearest = {&other, apart};
      }
    };
    for (const SortedLane& lane : std::span(lanes).first(opened)) consider(lane.last);
    if (nearest.frame != nullptr && nearest.difference < kUnrelated) {
      // Older frames could only reveal a lane that wants splitting, which a sample will show.
      const bool is_watched =
          lanes[nearest.frame->lane].votes > 0 || mix_bits(frame.number) % 4 == 0;
      if (nearest.difference <= 2 || !is_watched) return nearest;
    }
    for (const SeenFrame& other : recent) consider(other);
    return nearest;
  }

  uint8_t stalest() const {
    const auto older = [](const SortedLane& a, const SortedLane& b) {
      return a.last.number < b.last.number;
    };
    return static_cast<uint8_t>(std::min_element(lanes.begin(), lanes.end(), older) -
                                lanes.begin());
  }

  bool is_free(uint8_t index, Instant now) const {
    const SortedLane& lane = lanes[index];
    return lane.last.number == 0 || count - lane.last.number > kIdleFrames ||
           now - lane.last_time > kIdleTime;
  }

  uint8_t open_lane(Instant now) {
    const uint8_t index = stalest();
    // Streams that only crowd each other out must not restart the trials each time.
    if (is_free(index, now)) {
      lanes[index].backoff = {};
      lanes[index].choice.reset();
    }
    for (SeenFrame& frame : recent) {
      if (frame.lane == index) frame.number = 0;
    }
    lanes[index].votes = 0;
    opened = std::max<size_t>(opened, index + 1);
    return index;
  }

  uint8_t choose(const SeenFrame& frame, Instant now) {
    const Nearest nearest = find_nearest(frame);
    if (nearest.frame == nullptr) return open_lane(now);
    SortedLane& lane = lanes[nearest.frame->lane];
    // In one stream the last frame is the best likeness. If an older one is far better, time after
    // time, then the lane holds several.
    const bool interleaved = difference(frame.sketch, lane.last.sketch) > 2 * nearest.difference;
    lane.votes = std::clamp(lane.votes + (interleaved ? 3 : -2), 0, kSplitVotes);
    if (lane.votes < kSplitVotes || !is_free(stalest(), now)) return nearest.frame->lane;
    lane.votes -= 3;
    return open_lane(now);
  }

  uint64_t count = 0;
  /// Lanes open in order, and most sessions never touch the later ones.
  size_t opened = 0;
  BurstCounter bursts;
  std::array<SortedLane, kLanes> lanes;
  std::array<SeenFrame, kRecentFrames> recent;
};

LaneSorter::LaneSorter() = default;
LaneSorter::~LaneSorter() { share_trials(nullptr); }

void LaneSorter::share_trials(std::shared_ptr<TrialCache> trials) {
  if (trials_ != nullptr) trials_->leave();
  if (trials != nullptr) trials->join();
  trials_ = std::move(trials);
}

Placement LaneSorter::place(const Profile* profile, Direction direction, Bytes frame, Instant now,
                            schema::Tables& tables) {
  if (lanes_ == nullptr) lanes_ = std::make_unique<Lanes>();
  Placement placement;
  SeenFrame seen{Sketch(frame), lanes_->bursts.place(frame.size(), now), ++lanes_->count, 0};
  if (describes(profile, direction)) {
    placement.misses_schema = !schema::split_frame(*profile->schema(), direction, frame, tables);
    if (!placement.misses_schema) {
      placement.tables = &tables;
      seen.kind = kLanes + tables.kind;
    }
  }
  placement.lane = seen.lane = lanes_->choose(seen, now);

  SortedLane& lane = lanes_->lanes[seen.lane];
  placement.worth_coding = lane.backoff.wants_coding(mostly_equal(seen.sketch, lane.last.sketch));
  lane.last = lanes_->recent[seen.number % kRecentFrames] = seen;
  lane.last_time = now;
  lane.choice.trials = trials_.get();
  placement.choice = &lane.choice;
  return placement;
}

void LaneSorter::report(uint8_t lane, size_t frame_bytes, size_t payload_bytes) {
  lanes_->lanes[lane % kLanes].backoff.report(frame_bytes, payload_bytes);
}

}  // namespace snaprelay::codec
