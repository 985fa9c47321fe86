#pragma once

#include <memory>

#include "base/bytes.hpp"

namespace snaprelay::codec {

struct Choice;
struct LaneProgress;

/// What recent reviews decided. A review costs as much as coding a hundred frames, and players who
/// join together, as all do after a restart, ask the same questions. So once reviews have had their
/// share of the work, a like lane takes an earlier verdict. One serves the lanes of one game on one
/// thread.
class TrialCache {
 public:
  struct Case {
    /// Stands for the version, the profile, the direction and the kind of message.
    uint64_t subject = 0;
    size_t frame_bytes = 0;
    /// Later rounds have more samples.
    uint8_t round = 0;
    /// The lane has a schema or will soon, so it loses little by waiting for another's verdict.
    bool can_wait = false;
    /// The thread has no time to spare just now.
    bool is_busy = false;
  };

  struct Answer {
    /// The lane should hold a review of its own, and record() what that gives.
    bool should_review = false;
    /// Otherwise a verdict and its round; null while another lane is still working on it.
    std::shared_ptr<const Choice> verdict;
    uint8_t round = 0;
    /// That other lane, if it has its samples. The asker may take the next steps of its review.
    std::shared_ptr<LaneProgress> reviewer;
  };

  /// Count the sessions that share it. A crowd's reviews mostly repeat each other, so it earns
  /// fewer.
  void join() { ++sessions_; }
  void leave() { --sessions_; }

  /// For every frame coded.
  void earn(size_t frame_bytes);

  /// `work_bytes` is about what the review would code.
  Answer ask(const Case& asked, size_t work_bytes);
  /// The lane that was told to review has its samples.
  void publish(const Case& asked, std::weak_ptr<LaneProgress> reviewer);
  void record(const Case& tried, std::shared_ptr<const Choice> verdict);

 private:
  /// What a crowd may spend at once: some 30 ms, and 128 KiB of samples.
  static constexpr size_t kMostCreditBytes = 1 << 20;

  /// For the lanes of one subject whose frames are of about one size.
  struct Entry {
    uint64_t subject = 0;
    int size_class = 0;
    /// How many rounds some lane has begun, and the latest of the highest round's verdicts.
    uint8_t begun = 0;
    uint8_t round = 0;
    std::shared_ptr<const Choice> verdict;
    std::weak_ptr<LaneProgress> reviewer;
  };

  Entry& entry_of(const Case& asked);

  std::vector<Entry> entries_;
  size_t replaced_ = 0;
  size_t sessions_ = 0;
  int64_t credit_bytes_ = kMostCreditBytes;
};

}  // namespace snaprelay::codec
