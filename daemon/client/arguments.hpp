#pragma once

#include <algorithm>
#include <cstring>

#include "base/assert.hpp"
#include "client/failure.hpp"
#include "link/types.hpp"
#include "playout/predictor.hpp"
#include "playout/settings.hpp"

// What a C caller passes, checked and turned into our own types. These throw Failure.
namespace snaprelay::client {

/// No struct will ever be this large, so the size was not set.
inline constexpr size_t kLargestStructBytes = 4096;

template <typename Struct>
void check_struct(const Struct* theirs) {
  require(theirs && theirs->struct_size > sizeof theirs->struct_size &&
          theirs->struct_size <= kLargestStructBytes);
}

/// What an older caller's struct lacks is zero. What a newer one has set cannot be honoured.
template <typename Struct>
Struct read_struct(const Struct* theirs) {
  check_struct(theirs);
  const auto* bytes = reinterpret_cast<const uint8_t*>(theirs);
  const size_t known = std::min(theirs->struct_size, sizeof(Struct));
  require(std::all_of(bytes + known, bytes + theirs->struct_size,
                      [](uint8_t each) { return each == 0; }),
          SNAPRELAY_ERROR_UNSUPPORTED);
  Struct ours{};
  std::memcpy(&ours, theirs, known);
  return ours;
}

/// Fills as much as the caller's checked struct has room for; what we do not know becomes zero.
template <typename Struct>
void write_struct(Struct ours, Struct* theirs) {
  SNAPRELAY_ASSERT(theirs->struct_size <= kLargestStructBytes);
  ours.struct_size = theirs->struct_size;
  std::memset(theirs, 0, ours.struct_size);
  std::memcpy(theirs, &ours, std::min(ours.struct_size, sizeof ours));
}

Bytes read_bytes(const void* data, size_t size_bytes, size_t limit_bytes);
link::Settings read_link_settings(const snaprelay_options& options);
playout::Prediction read_prediction(const snaprelay_prediction& prediction);
playout::Settings with_setting(playout::Settings settings, int setting, int64_t value);

/// The caller's microseconds, from any origin, as instants that never go back.
class CallerClock {
 public:
  Instant at(int64_t now_us);
  /// As at(), but for a moment to draw, which may be ahead of the link's time.
  Instant peek(int64_t now_us);
  Instant latest() const { return latest_; }
  int64_t to_caller(Instant instant) const;

 private:
  std::optional<int64_t> origin_us_;
  Instant latest_{};
};

}  // namespace snaprelay::client
