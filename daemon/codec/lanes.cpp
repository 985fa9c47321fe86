#include "codec/lanes.hpp"

#include <algorithm>
#include <array>

#include "codec/profile_parts.hpp"
#include "codec/sketch.hpp"

namespace snaprelay::codec {
namespace {

/// Enough to see the pieces of a split snapshot come round again.
constexpr size_t kRecentFrames = 32;
/// Signs that a lane interleaves two streams, less the signs against, before it is split.
constexpr int kSplitVotes = 6;
constexpr uint64_t kIdleFrames = 256;
constexpr Duration kIdleTime = std::chrono::seconds(10);

/// Decides whether coding a lane is worth the CPU: it codes in trials, and rests after a bad one.
class Thrift {
 public:
  bool wants_coding(bool repeats_itself) {
    // Such traffic will shrink as soon as it has a reference, however late that is ACKed.
    if (repeats_itself) *this = {};
    if (rest_frames_ == 0) return true;
    --rest_frames_;
    return false;
  }

  void report(size_t frame_bytes, size_t payload_bytes) {
    frame_bytes_ += frame_bytes;
    payload_bytes_ += payload_bytes;
    const size_t trial = failures_ == 0 ? kTrialFrames : kProbeFrames;
    if (++frames_ < trial && frame_bytes_ < trial * 1024) return;
    const bool paid = payload_bytes_ + frame_bytes_ / kLeastSavingDivisor < frame_bytes_;
    failures_ = paid ? 0 : std::min(failures_ + 1, kMostFailures);
    rest_frames_ = paid ? 0 : kFirstRestFrames << (failures_ - 1);
    frames_ = frame_bytes_ = payload_bytes_ = 0;
  }

 private:
  static constexpr size_t kTrialFrames = 96;
  static constexpr size_t kProbeFrames = 12;
  static constexpr size_t kFirstRestFrames = 128;
  static constexpr size_t kMostFailures = 4;
  static constexpr size_t kLeastSavingDivisor = 32;

  size_t frames_ = 0;
  size_t frame_bytes_ = 0;
  size_t payload_bytes_ = 0;
  size_t failures_ = 0;
  size_t rest_frames_ = 0;
};

struct SeenFrame {
  Sketch sketch;
  /// The schema's kind plus one, or 0.
  size_t kind = 0;
  /// Counts from 1; 0 marks an empty slot.
  uint64_t number = 0;
  uint8_t lane = 0;
};

struct SortedLane {
  SeenFrame last;
  Instant last_time;
  int votes = 0;
  Thrift thrift;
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
      const int apart = difference(frame.sketch, other.sketch) + handicap;
      if (nearest.frame == nullptr || apart < nearest.difference ||
          (apart == nearest.difference && other.number > nearest.frame->number)) {
        nearest = {&other, apart};
      }
    };
    for (const SortedLane& lane : lanes) consider(lane.last);
    if (nearest.frame != nullptr && nearest.difference <= 2) return nearest;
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

  uint8_t open(uint8_t index) {
    for (SeenFrame& frame : recent) {
      if (frame.lane == index) frame.number = 0;
    }
    lanes[index].votes = 0;
    return index;
  }

  uint8_t choose(const SeenFrame& frame, Instant now) {
    const Nearest nearest = find_nearest(frame);
    if (nearest.frame == nullptr) return open(stalest());
    SortedLane& lane = lanes[nearest.frame->lane];
    // In one stream the last frame is the best likeness. If an older one is far better, time after
    // time, then the lane holds several.
    const bool interleaved = difference(frame.sketch, lane.last.sketch) > 2 * nearest.difference;
    lane.votes = std::clamp(lane.votes + (interleaved ? 2 : -1), 0, kSplitVotes);
    if (lane.votes < kSplitVotes || !is_free(stalest(), now)) return nearest.frame->lane;
    lane.votes -= 2;
    return open(stalest());
  }

  std::array<SortedLane, kLanes> lanes;
  std::array<SeenFrame, kRecentFrames> recent;
  uint64_t count = 0;
  Tables tables;
};

LaneSorter::LaneSorter() : lanes_(std::make_unique<Lanes>()) {}
LaneSorter::~LaneSorter() = default;

Placement LaneSorter::place(const Profile* profile, Direction direction, Bytes frame, Instant now) {
  Placement placement;
  SeenFrame seen{Sketch(frame), 0, ++lanes_->count, 0};
  if (describes(profile, direction)) {
    placement.misses_schema = !split_frame(*profile->schema(), direction, frame, lanes_->tables);
    if (!placement.misses_schema) seen.kind = lanes_->tables.kind + 1;
  }
  placement.lane = seen.lane = lanes_->choose(seen, now);

  SortedLane& lane = lanes_->lanes[seen.lane];
  placement.worth_coding = lane.thrift.wants_coding(mostly_equal(seen.sketch, lane.last.sketch));
  lane.last = lanes_->recent[seen.number % kRecentFrames] = seen;
  lane.last_time = now;
  return placement;
}

void LaneSorter::report(uint8_t lane, size_t frame_bytes, size_t payload_bytes) {
  lanes_->lanes[lane % kLanes].thrift.report(frame_bytes, payload_bytes);
}

}  // namespace snaprelay::codec
