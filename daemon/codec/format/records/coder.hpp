#pragma once

#include <array>
#include <type_traits>

#include "base/bytes.hpp"
#include "codec/format/records/numbers.hpp"
#include "codec/format/records/vector.hpp"

// A range coder for bits and for symbols of 16 values. The encoder and the decoder have the same
// calls, each of which returns what was coded; the decoder ignores the value passed in.
namespace snaprelay::codec::records {

constexpr uint64_t mask_if(bool condition) { return 0 - uint64_t{condition}; }

/// An adaptive bit: the chance of a 1 in the top 13 bits, and how often it was seen in the low 3.
struct Bit {
  uint16_t state = 0x8000;

  /// In 2^14 parts, never 0 or all, whatever the state holds.
  uint32_t chance() const { return (state >> 2) | 1U; }

  /// Roughly what coding `bit` would take, in parts of an octave.
  int cost(bool bit) const { return 14 * kOctave - log_of(bit ? chance() : (1U << 14) - chance()); }

  void learn(bool bit) {
    static constexpr std::array<uint8_t, 8> kRates = {2, 2, 3, 3, 4, 4, 4, 5};
    const uint32_t seen = state & 7U;
    const uint32_t flip = mask_if(bit) & 0x1fff;
    const uint32_t miss = (state >> 3U) ^ flip;
    const uint32_t less = miss - ((miss + (1U << kRates[seen]) - 1) >> kRates[seen]);
    state = static_cast<uint16_t>((less ^ flip) << 3 | (seen + (seen < 7)));
  }
};

/// An adaptive distribution over 16 symbols. Of 2^15 parts, symbol s starts at part starts[s] + s.
/// Symbol 0 starts at 0, so its lane counts the symbols seen instead.
struct Distribution {
  static constexpr int kTop = (1 << 15) - 16;
  static constexpr int kMaxSeen = 255;
  static constexpr Shorts kLow = {0, 1, 2, 3, 4, 5, 6, 7};
  static constexpr Shorts kHigh = {8, 9, 10, 11, 12, 13, 14, 15};

  std::array<int16_t, 16> starts = {0,     2047,  4094,  6141,  8188,  10235, 12282, 14329,
                                    16376, 18423, 20470, 22517, 24564, 26611, 28658, 30705};

  // Symbols are hard to guess, so these have no branch.
  uint32_t start(uint32_t symbol) const { return (starts[symbol] + symbol) & mask_if(symbol != 0); }
  uint32_t end(uint32_t symbol) const {
    return start((symbol + 1) & 15) | ((symbol + 1) & 16) << 11;
  }

  uint32_t find(uint32_t part) const {
    const Shorts parts = splat(static_cast<int>(part));
    const uint32_t above = greater_lanes(load_as<Shorts>(&starts[0]) + kLow, parts) |
                           greater_lanes(load_as<Shorts>(&starts[8]) + kHigh, parts) << 16;
    return __builtin_ctzll(above >> 2 | 1U << 30) / 2;
  }

  void learn(uint32_t symbol) {
    const int seen = starts[0];
    const int rate = std::min(top_bit(seen + 8), 8);
    const Shorts symbols = splat(static_cast<int>(symbol));
    Shorts low = load_as<Shorts>(&starts[0]);
    Shorts high = load_as<Shorts>(&starts[8]);
    low += (((kLow > symbols) & kTop) - low) >> rate;
    high += (((kHigh > symbols) & kTop) - high) >> rate;
    low[0] = static_cast<int16_t>(seen + (seen < kMaxSeen));
    std::memcpy(&starts[0], &low, 16);
    std::memcpy(&starts[8], &high, 16);
  }

  bool is_sound() const {
    return starts[0] >= 0 && starts[0] <= kMaxSeen && starts[1] >= 0 && starts[15] <= kTop &&
           std::is_sorted(starts.begin() + 1, starts.end());
  }
};

/// Short of the full 64 bits, so that no payload starts with kEscapeByte.
inline constexpr uint64_t kWholeRange = uint64_t{0xff} << 56;

class Encoder {
 public:
  static constexpr bool kEncodes = true;

  /// `words` is scratch memory.
  explicit Encoder(std::vector<uint64_t>& words) : words_(words) { grow(0); }

  bool bit(Bit& model, bool bit) {
    const uint64_t ones = (range_ >> 14) * model.chance();
    const uint64_t zeros = range_ - ones;
    narrow_to(zeros & mask_if(bit), zeros ^ ((zeros ^ ones) & mask_if(bit)));
    if (range_ >> 32 == 0) [[unlikely]] {
      widen();
    }
    model.learn(bit);
    return bit;
  }

  uint32_t symbol(Distribution& model, uint32_t symbol) {
    const uint64_t part = range_ >> 15;
    const uint32_t start = model.start(symbol);
    narrow_to(part * start, part * (model.end(symbol) - start));
    widen();
    model.learn(symbol);
    return symbol;
  }

  /// A value below `count`, which is at most 2^24; all are equally likely.
  uint32_t uniform(uint32_t value, uint32_t count) { return put(range_ / count, value); }

  /// The low `count` bits, at most 24.
  uint32_t few_bits(uint64_t value, int count) {
    return put(range_ >> count, value & ((1U << count) - 1));
  }

  /// Appends the shortest payload: the decoder supplies zeros after its end.
  void finish(Buffer& payload) {
    for (int spare = 64; spare >= 32; spare -= 8) {
      const uint64_t up = (0 - low_) & low_bits(spare);
      if (up >= range_) continue;
      narrow_to(up, kWholeRange);
      break;
    }
    *next_ = carries_ << 32 | low_ >> 32;
    const size_t start = payload.size();
    payload.resize(start + 4 * (written() + 1));
    uint64_t carry = 0;
    for (size_t at = written() + 1; at-- > 0;) {
      const uint64_t word = words_[at] + carry;
      const uint32_t bytes = __builtin_bswap32(static_cast<uint32_t>(word));
      std::memcpy(&payload[start + 4 * at], &bytes, 4);
      carry = word >> 32;
    }
    while (payload.size() > start && payload.back() == 0) payload.pop_back();
  }

  /// For accounts only; it plays no part in coding.
  [[gnu::noinline]] double bits_spent() const {
    return 32.0 * static_cast<double>(written()) + 64 - std::log2(static_cast<double>(range_));
  }

 private:
  size_t written() const { return next_ - words_.data(); }

  uint32_t put(uint64_t part, uint32_t value) {
    narrow_to(part * value, part);
    widen();
    return value;
  }

  void narrow_to(uint64_t start, uint64_t range) {
    range_ = range;
    low_ += start;
    carries_ += low_ < start;
  }

  /// Moves a word out if the range has become narrow. That is too common to branch on.
  void widen() {
    const bool is_narrow = range_ >> 32 == 0;
    *next_ = carries_ << 32 | low_ >> 32;
    next_ += is_narrow;
    carries_ &= ~mask_if(is_narrow);
    low_ <<= 32 * is_narrow;
    range_ <<= 32 * is_narrow;
    if (next_ == end_) [[unlikely]] {
      grow(written());
    }
  }

  [[gnu::noinline]] void grow(size_t written) {
    words_.resize(std::max(words_.size(), 2 * written + 64));
    next_ = &words_[written];
    end_ = words_.data() + words_.size();
  }

  /// Each has 32 bits of the payload and, above them, what carries into the word before.
  std::vector<uint64_t>& words_;
  uint64_t* next_ = nullptr;
  uint64_t* end_ = nullptr;
  uint64_t carries_ = 0;
  uint64_t low_ = 0;
  uint64_t range_ = kWholeRange;
};

/// Safe on any bytes.
class Decoder {
 public:
  static constexpr bool kEncodes = false;

  /// `words` is scratch memory.
  Decoder(Bytes payload, std::vector<uint32_t>& words) {
    words.assign(payload.size() / 4 + 3, 0);
    std::copy(payload.begin(), payload.end(), reinterpret_cast<uint8_t*>(words.data()));
    value_ = __builtin_bswap64(load_as<uint64_t>(words.data()));
    next_ = &words[2];
    last_ = &words.back();
  }

  bool bit(Bit& model, bool /*bit*/) {
    const uint64_t ones = (range_ >> 14) * model.chance();
    const uint64_t zeros = range_ - ones;
    const bool bit = value_ >= zeros;
    value_ -= bit ? zeros : 0;
    range_ = bit ? ones : zeros;
    if (range_ >> 32 == 0) [[unlikely]] {
      widen();
    }
    model.learn(bit);
    return bit;
  }

  uint32_t symbol(Distribution& model, uint32_t /*symbol*/) {
    const uint64_t part = range_ >> 15;
    const uint32_t symbol = model.find(std::min<uint64_t>(value_ / part, 0x7fff));
    const uint32_t start = model.start(symbol);
    narrow_to(part * start, part * (model.end(symbol) - start));
    model.learn(symbol);
    return symbol;
  }

  uint32_t uniform(uint32_t /*value*/, uint32_t count) { return take(range_ / count, count - 1); }

  uint32_t few_bits(uint64_t /*value*/, int count) {
    return take(range_ >> count, (1U << count) - 1);
  }

 private:
  uint32_t take(uint64_t part, uint32_t most) {
    const uint64_t value = std::min<uint64_t>(value_ / part, most);
    narrow_to(part * value, part);
    return static_cast<uint32_t>(value);
  }

  void narrow_to(uint64_t start, uint64_t range) {
    value_ -= start;
    range_ = range;
    widen();
  }

  /// Takes a word in if the range has become narrow. The last word is 0, and is read for ever.
  void widen() {
    const bool is_narrow = range_ >> 32 == 0;
    value_ = value_ << 32 * is_narrow | (__builtin_bswap32(*next_) & mask_if(is_narrow));
    range_ <<= 32 * is_narrow;
    next_ += is_narrow & (next_ != last_);
  }

  const uint32_t* next_;
  const uint32_t* last_;
  uint64_t value_;
  uint64_t range_ = kWholeRange;
};

/// The low `count` bits, up to 64, lowest first.
template <typename Coder>
uint64_t code_bits(Coder& coder, uint64_t value, int count) {
  uint64_t coded = 0;
  int done = 0;
  for (; count - done > 24; done += 24)
    coded |= uint64_t{coder.few_bits(value >> done, 24)} << done;
  return coded | uint64_t{coder.few_bits(value >> done, count - done)} << done;
}

/// The bits below the highest of a value whose bit length is known.
template <typename Coder>
uint64_t code_below_top(Coder& coder, uint64_t value, int length) {
  if (length <= 1) return length;
  return uint64_t{1} << (length - 1) | code_bits(coder, value, length - 1);
}

/// Any number, by its bit length; lengths from 15 up share a symbol.
template <typename Coder>
uint64_t code_number(Coder& coder, Distribution& lengths, uint64_t value) {
  const int wanted = bit_length(value);
  auto length = static_cast<int>(coder.symbol(lengths, std::min(wanted, 15)));
  if (length == 15) length += static_cast<int>(coder.uniform(wanted - 15, 50));
  return code_below_top(coder, value, length);
}

/// A folded difference: its bit length, as one of 15 around the usual one or else in full, and the
/// bits below the top. `usual` is a mean length, in 4 parts.
template <typename Coder>
uint64_t code_difference(Coder& coder, uint8_t& usual, Distribution& lengths, uint64_t folded) {
  const int first = std::clamp((usual >> 2) - 7, -7, 50);
  int length = bit_length(folded);
  const uint32_t symbol = coder.symbol(lengths, std::min<uint32_t>(length - first, 15));
  length = symbol == 15 ? static_cast<int>(coder.uniform(length, 65))
                        : std::max(first + static_cast<int>(symbol), 0);
  usual = static_cast<uint8_t>(usual + ((4 * std::min(length, 63) + 2 - usual) >> 2));
  return code_below_top(coder, folded, length);
}

}  // namespace snaprelay::codec::records
