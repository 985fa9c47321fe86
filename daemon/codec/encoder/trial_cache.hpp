#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <optional>

namespace snaprelay::codec {

/// What the encoder's recent trials decided. A trial costs as much as coding a hundred frames, and
/// players who join together, as all do after a restart, ask the same questions. So once trials
/// have had their share of the work, a like case takes the earlier verdict.
template <typename Verdict>
class TrialCache {
 public:
  struct Case {
    /// Whatever else the verdict depends on.
    uint64_t circumstances;
    /// Of the stream, in frames.
    uint32_t age;
    size_t frame_bytes;
  };

  /// For every frame coded.
  void earn(size_t frame_bytes) {
    credit_bytes_ = std::min(credit_bytes_ + frame_bytes / kFramesPerTrial + 1, kMostCreditBytes);
  }

  /// Null if the trial should be held.
  const Verdict* find(const Case& asked) {
    if (credit_bytes_ >= asked.frame_bytes) return nullptr;
    const Entry* entry = find_like(asked);
    return entry != nullptr ? &entry->verdict : nullptr;
  }

  void record(const Case& tried, Verdict verdict) {
    credit_bytes_ -= std::min(credit_bytes_, tried.frame_bytes);
    Entry* entry = find_like(tried);
    if (entry == nullptr) entry = &entries_[recorded_++ % entries_.size()];
    *entry = {tried, std::move(verdict)};
  }

 private:
  static constexpr size_t kFramesPerTrial = 512;
  static constexpr size_t kMostCreditBytes = 64 << 10;
  /// Streams older than this are all alike.
  static constexpr uint32_t kMatureAge = 1024;

  struct Entry {
    std::optional<Case> tried;
    Verdict verdict;
  };

  Entry* find_like(const Case& asked) {
    for (Entry& entry : entries_) {
      if (entry.tried && entry.tried->circumstances == asked.circumstances &&
          std::min(entry.tried->age, kMatureAge) == std::min(asked.age, kMatureAge) &&
          std::bit_width(entry.tried->frame_bytes) == std::bit_width(asked.frame_bytes)) {
        return &entry;
      }
    }
    return nullptr;
  }

  std::array<Entry, 64> entries_{};
  size_t recorded_ = 0;
  size_t credit_bytes_ = kMostCreditBytes;
};

}  // namespace snaprelay::codec
