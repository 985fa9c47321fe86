#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

// Integer probability arithmetic. Logits are base 2, in 128ths.
namespace snaprelay::codec::bytewise {

inline constexpr int kMaxLogit = 1535;

/// 128 log2(1 + i / 256), rounded, by repeated squaring.
inline constexpr auto kLogFractions = [] {
  std::array<uint8_t, 256> table{};
  for (uint64_t i = 0; i < table.size(); ++i) {
    uint64_t value = (256 + i) << 22;
    int bits = 0;
    for (int step = 0; step < 8; ++step) {
      value = value * value >> 30;
      const auto over = static_cast<int>(value >> 31);
      bits = bits * 2 + over;
      value >>= over;
    }
    table[i] = static_cast<uint8_t>((bits + 1) / 2);
  }
  return table;
}();

/// 128 log2(ones / zeros), for values above 0.
constexpr int16_t logit_of(uint32_t ones, uint32_t zeros) {
  const auto log_of = [](uint32_t value) {
    const int shift = std::countl_zero(value);
    return (31 - shift) * 128 + kLogFractions[(value << shift >> 23) & 255];
  };
  return static_cast<int16_t>(log_of(ones) - log_of(zeros));
}

/// By a counter's top 10 bits.
inline constexpr auto kLogits = [] {
  std::array<int16_t, 1024> table{};
  for (uint32_t i = 0; i < table.size(); ++i) table[i] = logit_of(2 * i + 1, 2047 - 2 * i);
  return table;
}();

/// 65536 / (1 + 2^(-logit / 128)), from -kMaxLogit up.
inline constexpr auto kProbabilities = [] {
  std::array<uint16_t, 2 * kMaxLogit + 1> table{};
  uint64_t power = uint64_t{1} << 31;
  for (int logit = 0; logit <= kMaxLogit; ++logit) {
    const uint64_t probability = (uint64_t{1} << 47) / ((uint64_t{1} << 31) + power);
    table[kMaxLogit + logit] = static_cast<uint16_t>(probability);
    table[kMaxLogit - logit] = static_cast<uint16_t>(65536 - probability);
    power = power * 4271771996 >> 32;
  }
  return table;
}();

inline uint32_t probability_of(int logit) {
  return kProbabilities[kMaxLogit + std::clamp(logit, -kMaxLogit, kMaxLogit)];
}

/// A 12-bit probability of a 1 over a 4-bit count, which slows its learning. Every value is valid.
struct Counter {
  static constexpr std::array<int, 16> kRates = {100, 72, 56, 45, 38, 32, 28, 24,
                                                 21,  18, 16, 14, 12, 10, 8,  6};

  uint32_t probability() const { return (bits & 0xfff0U) | 8; }
  int16_t logit() const { return kLogits[bits >> 6]; }

  void learn(bool bit) {
    const int count = bits & 15;
    const int step = ((bit * 4095 - (bits >> 4)) * kRates[count] + bit * 255) >> 8;
    bits = static_cast<uint16_t>(bits + step * 16 + (count < 15));
  }

  uint16_t bits = 0x8000;
};

/// A context's counts of zeros and ones in one byte, which keeps the hashed table small. 0 has seen
/// nothing, a higher one has seen no less, and every value is valid.
enum class BitHistory : uint8_t {};

class BitHistoryRules {
 public:
  constexpr BitHistoryRules() {
    for (int zeros = 0; zeros <= kMostSeen; ++zeros) {
      for (int ones = 0; zeros + ones <= kMostSeen; ++ones) {
        const size_t index = index_of(zeros, ones);
        next_[0][index] = history_of(zeros + 1, ones);
        next_[1][index] = history_of(zeros, ones + 1);
        // A context that has never been wrong deserves more trust than its counts say.
        const int doubt = zeros == 0 || ones == 0 ? 2 : 3;
        logits_[index] = logit_of(4 * ones + doubt, 4 * zeros + doubt);
      }
    }
  }

  int16_t logit(BitHistory history) const { return logits_[static_cast<size_t>(history)]; }
  void learn(BitHistory& history, bool bit) const {
    history = next_[bit][static_cast<size_t>(history)];
  }

 private:
  static constexpr int kMostSeen = 21;

  static constexpr size_t index_of(int zeros, int ones) {
    return (zeros + ones) * (zeros + ones + 1) / 2 + ones;
  }

  static constexpr BitHistory history_of(int zeros, int ones) {
    const auto fade = [](int count, int other) {
      return other == 0 ? kMostSeen : (count * 5 + 4) / 8;
    };
    return static_cast<BitHistory>(zeros + ones <= kMostSeen
                                       ? index_of(zeros, ones)
                                       : index_of(fade(zeros, ones), fade(ones, zeros)));
  }

  std::array<std::array<BitHistory, 256>, 2> next_{};
  std::array<int16_t, 256> logits_{};
};

inline constexpr BitHistoryRules kBitHistories;

/// How widely a byte strays from its prediction: 0 for not at all, up to 7 for anywhere.
inline constexpr int kSpreads = 8;

constexpr int spread_of(int error) {
  const auto size = static_cast<unsigned>(error < 0 ? -error : error);
  return std::min(static_cast<int>(std::bit_width(size)), kSpreads - 1);
}

/// The odds of each bit of a byte that lies in a heavy-tailed bell around a prediction.
class ErrorCurve {
 public:
  explicit ErrorCurve(int spread);

  /// `error` is what the byte's would be if its bits from `place` down were 0.
  int16_t logit(int place, uint32_t error) const {
    return static_cast<int16_t>(eighths_[place][error & 255] * 16);
  }

 private:
  std::array<std::array<int8_t, 256>, 8> eighths_{};
};

/// By spread.
const std::array<ErrorCurve, kSpreads>& error_curves();

}  // namespace snaprelay::codec::bytewise
