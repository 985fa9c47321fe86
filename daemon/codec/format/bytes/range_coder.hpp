#pragma once

#include "base/bytes.hpp"

// A binary range coder. The encoder and the decoder have the same calls, each of which returns the
// value coded, so a model is written once as a template; the decoder ignores the value passed in.
namespace snaprelay::codec {

/// Probabilities are that of a 1 bit, in 1 to 65,535 parts of this.
inline constexpr uint32_t kCertain = 1U << 16;

/// Short of the full 32 bits, so that no payload starts with 0xff, which is left as an escape.
inline constexpr uint32_t kFirstRange = 0xff000000;
inline constexpr uint32_t kLeastRange = 1U << 24;

class RangeEncoder {
 public:
  static constexpr bool kEncodes = true;

  /// Appends to `out`.
  explicit RangeEncoder(Buffer& out) : out_(out), start_(out.size()) {}

  bool code(bool bit, uint32_t probability) {
    const auto bound = static_cast<uint32_t>(uint64_t{range_} * probability >> 16);
    low_ += bit ? 0 : bound;
    range_ = bit ? bound : range_ - bound;
    while (range_ < kLeastRange) shift();
    return bit;
  }

  /// The same as code(), without a branch: faster when the bit is hard to guess.
  bool code_unsure(bool bit, uint32_t probability) {
    const auto bound = static_cast<uint32_t>(uint64_t{range_} * probability >> 16);
    const uint32_t if_zero = uint32_t{bit} - 1;
    low_ += bound & if_zero;
    range_ = bound + ((range_ - 2 * bound) & if_zero);
    while (range_ < kLeastRange) shift();
    return bit;
  }

  /// Up to 16 bits, all values equally likely.
  uint32_t code_bits(uint32_t value, int count) {
    range_ >>= count;
    low_ += uint64_t{range_} * value;
    while (range_ < kLeastRange) shift();
    return value;
  }

  /// Writes one byte at most: the decoder supplies zeros for the rest.
  void finish() {
    const uint64_t whole = (low_ + 0xffffffff) & ~uint64_t{0xffffffff};
    if (whole < low_ + range_) {
      low_ = whole;
      carry();
    } else {
      low_ += kLeastRange - 1;
      shift();
    }
  }

  bool overran() const { return false; }

 private:
  void carry() {
    if (low_ >> 32 == 0) return;
    size_t at = out_.size();
    while (at > start_ && ++out_[at - 1] == 0) --at;
  }

  void shift() {
    carry();
    out_.push_back(static_cast<uint8_t>(low_ >> 24));
    low_ = (low_ & 0xffffff) << 8;
    range_ <<= 8;
  }

  Buffer& out_;
  size_t start_;
  uint64_t low_ = 0;
  uint32_t range_ = kFirstRange;
};

/// Safe on any bytes.
class RangeDecoder {
 public:
  static constexpr bool kEncodes = false;

  explicit RangeDecoder(Bytes in) : in_(in) {
    for (int i = 0; i < 4; ++i) value_ = value_ << 8 | next();
  }

  bool code(bool /*bit*/, uint32_t probability) {
    const auto bound = static_cast<uint32_t>(uint64_t{range_} * probability >> 16);
    const bool bit = value_ < bound;
    value_ -= bit ? 0 : bound;
    range_ = bit ? bound : range_ - bound;
    refill();
    return bit;
  }

  bool code_unsure(bool /*bit*/, uint32_t probability) {
    const auto bound = static_cast<uint32_t>(uint64_t{range_} * probability >> 16);
    const bool bit = value_ < bound;
    const uint32_t if_zero = uint32_t{bit} - 1;
    value_ -= bound & if_zero;
    range_ = bound + ((range_ - 2 * bound) & if_zero);
    refill();
    return bit;
  }

  uint32_t code_bits(uint32_t /*value*/, int count) {
    range_ >>= count;
    const uint32_t value = (value_ / range_) & ((1U << count) - 1);
    value_ -= value * range_;
    refill();
    return value;
  }

  /// Whether it has read more zeros past the end than an encoder ever leaves out. Stopping there
  /// ties the work of decoding to the payload's length.
  bool overran() const { return at_ > in_.size() + 4; }

 private:
  uint8_t next() { return at_++ < in_.size() ? in_[at_ - 1] : 0; }

  void refill() {
    for (; range_ < kLeastRange; range_ <<= 8) value_ = value_ << 8 | next();
  }

  Bytes in_;
  size_t at_ = 0;
  uint32_t value_ = 0;
  uint32_t range_ = kFirstRange;
};

/// Codes nothing, for running a model over known data only to teach it.
struct NullCoder {
  static constexpr bool kEncodes = true;

  bool code(bool bit, uint32_t /*probability*/) { return bit; }
  bool code_unsure(bool bit, uint32_t /*probability*/) { return bit; }
  uint32_t code_bits(uint32_t value, int /*count*/) { return value; }
  bool overran() const { return false; }
};

}  // namespace snaprelay::codec
