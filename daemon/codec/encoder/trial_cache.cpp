#include "codec/encoder/trial_cache.hpp"

#include <algorithm>
#include <bit>

namespace snaprelay::codec {
namespace {

/// In the long run, reviews add at most this fraction to the bytes coded.
constexpr size_t kBytesPerTrialByte = 32;
/// More sessions together earn what so many would, and so a sixteenth each at the least.
constexpr size_t kFullyEarningSessions = 4;
constexpr size_t kMostThinning = 16;
constexpr size_t kMostEntries = 64;

}  // namespace

void TrialCache::earn(size_t frame_bytes) {
  const size_t thinning = std::clamp<size_t>(sessions_ / kFullyEarningSessions, 1, kMostThinning);
  credit_bytes_ = std::min<int64_t>(
      credit_bytes_ + static_cast<int64_t>(frame_bytes / (kBytesPerTrialByte * thinning)) + 1,
      kMostCreditBytes);
}

TrialCache::Entry& TrialCache::entry_of(const Case& asked) {
  const Entry fresh{asked.subject, static_cast<int>(std::bit_width(asked.frame_bytes))};
  for (Entry& entry : entries_) {
    if (entry.subject == fresh.subject && entry.size_class == fresh.size_class) return entry;
  }
  if (entries_.size() < kMostEntries) return entries_.emplace_back(fresh);
  return entries_[replaced_++ % kMostEntries] = fresh;
}

TrialCache::Answer TrialCache::ask(const Case& asked, size_t work_bytes) {
  constexpr auto kMost = static_cast<int64_t>(kMostCreditBytes);
  Entry& entry = entry_of(asked);
  const int64_t price = std::min(static_cast<int64_t>(work_bytes), kMost / 2);
  // In a crowd, a lane that can wait repeats a question only when there is credit to spare.
  const int64_t needed = asked.can_wait && sessions_ > kFullyEarningSessions ? kMost : price;
  // A question that nobody has asked may run up a debt, within a limit.
  if ((credit_bytes_ >= needed && !asked.is_busy) ||
      (asked.round >= entry.begun && credit_bytes_ > -2 * kMost)) {
    credit_bytes_ -= price;
    entry.begun = std::max<uint8_t>(entry.begun, asked.round + 1);
    return {.should_review = true};
  }
  if (entry.round >= asked.round && entry.verdict != nullptr) {
    return {.verdict = entry.verdict, .round = entry.round};
  }
  return {.reviewer = entry.reviewer.lock()};
}

void TrialCache::publish(const Case& asked, std::weak_ptr<LaneProgress> reviewer) {
  entry_of(asked).reviewer = std::move(reviewer);
}

void TrialCache::record(const Case& tried, std::shared_ptr<const Choice> verdict) {
  Entry& entry = entry_of(tried);
  if (tried.round < entry.round) return;
  entry.round = tried.round;
  entry.verdict = std::move(verdict);
}

}  // namespace snaprelay::codec
