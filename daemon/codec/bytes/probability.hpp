#pragma once

#include <algorithm>
#include <array>
#include <bit>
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

/// 128 log2(value), for a value above 0.
constexpr int log_of(uint32_t value) {
  const int zeros = std::countl_zero(value);
  return (31 - zeros) * 128 + kLogFractions[(value << zeros >> 23) & 255];
}

/// By a counter's top 10 bits.
inline constexpr auto kLogits = [] {
  std::array<int16_t, 1024> table{};
  for (uint32_t i = 0; i < table.size(); ++i) {
    table[i] = static_cast<int16_t>(log_of(2 * i + 1) - log_of(2047 - 2 * i));
  }
  return table;
}();

/// 65536 / (1 + 2^(-i / 128)) for logits from 0 up.
inline constexpr auto kProbabilities = [] {
  std::array<uint16_t, kMaxLogit + 1> table{};
  uint64_t power = uint64_t{1} << 31;
  for (uint16_t& probability : table) {
    probability = static_cast<uint16_t>((uint64_t{1} << 47) / ((uint64_t{1} << 31) + power));
    power = power * 4271771996 >> 32;
  }
  return table;
}();

inline uint32_t probability_of(int logit) {
  const uint32_t likelier = kProbabilities[std::min(logit < 0 ? -logit : logit, kMaxLogit)];
  return logit < 0 ? 65536 - likelier : likelier;
}

/// A 12-bit probability of a 1 over a 4-bit count, which slows its learning. Every value is valid.
struct Counter {
  static constexpr std::array<int, 16> kRates = {100, 72, 56, 45, 38, 32, 28, 24,
                                                 21,  18, 16, 14, 12, 10, 8,  6};

  uint32_t probability() const { return (bits & 0xfff0U) | 8; }
  int count() const { return bits & 15; }
  int16_t logit() const { return kLogits[bits >> 6]; }

  void learn(bool bit) {
    const int count = bits & 15;
    const int now = bits >> 4;
    const int step = (((bit ? 4095 : 0) - now) * kRates[count] + (bit ? 255 : 0)) >> 8;
    bits = static_cast<uint16_t>(bits + step * 16 + (count < 15 ? 1 : 0));
  }

  uint16_t bits = 0x8000;
};

inline constexpr size_t kInputs = 8;
using Inputs = std::array<int16_t, kInputs>;

/// One set of a logistic mixer's weights, in 16384ths. They wrap, so every value is valid. The
/// loops are shaped for the compiler to make one vector instruction of each step.
struct Weights {
  int dot(const Inputs& inputs) const {
    int sum = 0;
    for (size_t i = 0; i < kInputs; ++i) sum += values[i] * inputs[i];
    return sum;
  }

  void add(Inputs steps) {
    for (size_t i = 0; i < kInputs; ++i) values[i] = static_cast<int16_t>(values[i] + steps[i]);
  }

  Inputs values = {2000, 2000, 2000, 2000, 2000, 2000, 2000, 2000};
};

inline Inputs weight_steps(const Inputs& inputs, int16_t error) {
  Inputs steps;
  for (size_t i = 0; i < kInputs; ++i) {
    const auto product = static_cast<int16_t>(inputs[i] * error >> 16);
    steps[i] = static_cast<int16_t>(static_cast<int16_t>(product + 1) >> 1);
  }
  return steps;
}

/// How widely a byte strays from its prediction: 0 for not at all, up to 7 for anywhere.
inline constexpr int kSpreads = 8;

constexpr int spread_of(int error) {
  return std::min(
      static_cast<int>(std::bit_width(static_cast<unsigned>(error < 0 ? -error : error))),
      kSpreads - 1);
}

/// For each spread, running sums of a heavy-tailed bell over the error modulo 256, twice round.
inline constexpr auto kErrorSums = [] {
  std::array<std::array<uint32_t, 513>, kSpreads> table{};
  for (int spread = 0; spread < kSpreads; ++spread) {
    const uint32_t width = 1U << (2 * spread);
    for (uint32_t i = 0; i < 512; ++i) {
      const uint32_t error = std::min(i & 255, 256 - (i & 255));
      table[spread][i + 1] = table[spread][i] + 16 + 65536 * width / (width + 2 * error * error);
    }
  }
  return table;
}();

}  // namespace snaprelay::codec::bytewise
