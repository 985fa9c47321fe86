#pragma once

#include "codec/format/bytes/memory.hpp"

namespace snaprelay::codec::bytewise {

/// Extrapolates the reference byte by byte. Nothing says where numbers start, so up to four moving
/// bytes in a row are taken as one little-endian number.
class Extrapolator {
 public:
  /// Velocities were measured over `old_distance` frames, and are scaled to `distance`.
  void set_distances(uint32_t old_distance, uint32_t distance) {
    old_distance_ = old_distance;
    distance_ = distance;
  }

  /// The next byte does not continue the number under way.
  void stop() {
    carry_ = change_carry_ = 0;
    word_left_ = 0;
  }

  /// `velocities` run from the source to the reference's end.
  uint8_t extrapolate(uint8_t source, Bytes velocities) {
    if (word_left_ == 0) start_word(velocities);
    // The carry is what the bytes below were seen to overflow by, so it mends their errors too.
    expected_ = source + static_cast<int8_t>(word_) + carry_;
    return static_cast<uint8_t>(expected_);
  }

  /// Takes the byte that was last extrapolated, and gives its velocity.
  uint8_t follow(uint8_t source, uint8_t byte, bool was_quiet) {
    const int change = byte - source + change_carry_;
    const auto digit = static_cast<int8_t>(change);
    // A byte that stays as it was most likely begins another field, which owes no carry.
    const bool stays = byte == source && was_quiet;
    change_carry_ = stays ? 0 : (change - digit) >> 8;
    carry_ = stays ? 0 : (expected_ + static_cast<int8_t>(byte - expected_)) >> 8;
    word_ = (word_ - static_cast<int8_t>(word_)) >> 8;
    if (word_left_ > 0 && --word_left_ == 0) carry_ += static_cast<int8_t>(word_);
    return stays ? 0 : digit;
  }

 private:
  void start_word(Bytes velocities) {
    const size_t limit = std::min<size_t>(4, velocities.size());
    for (word_ = 0; word_left_ < limit && velocities[word_left_] != 0; ++word_left_) {
      word_ += static_cast<int8_t>(velocities[word_left_]) * (int64_t{1} << (8 * word_left_));
    }
    if (distance_ == old_distance_) return;
    const int64_t half = old_distance_ / 2;
    word_ = (word_ * distance_ + (word_ < 0 ? -half : half)) / old_distance_;
  }

  uint32_t old_distance_ = 1;
  uint32_t distance_ = 1;
  /// What is left of the scaled velocity of the number under way, and of its bytes.
  int64_t word_ = 0;
  size_t word_left_ = 0;
  /// The extrapolated byte before it wraps.
  int expected_ = 0;
  int carry_ = 0;
  int change_carry_ = 0;
};

}  // namespace snaprelay::codec::bytewise
