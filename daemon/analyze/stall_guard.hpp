#pragma once

#include <cstddef>
#include <cstdint>

namespace snaprelay::analyze {

/// Notices a file that goes on while its clock stands still, as one of zeros or of a single record
/// repeated does. The limit on expansion misses these when they are not compressed.
class StallGuard {
 public:
  static constexpr uint64_t kMaxRecords = 100'000;
  static constexpr uint64_t kMaxBytes = 128 << 20;
  static constexpr const char* kCause =
      "more than 100000 records or 128 MiB have the same time stamp, so this is not a recording";

  bool admit(int64_t time, size_t size_bytes) {
    if (time != time_) *this = {};
    time_ = time;
    bytes_ += size_bytes;
    return ++records_ <= kMaxRecords && bytes_ <= kMaxBytes;
  }

 private:
  int64_t time_ = 0;
  uint64_t records_ = 0;
  uint64_t bytes_ = 0;
};

}  // namespace snaprelay::analyze
