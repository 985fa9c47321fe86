#pragma once

#include "codec/bytes/memory.hpp"

namespace snaprelay::codec::bytewise {

/// What is known about the next byte.
struct Clues {
  /// Its source, and where the source's velocity would have taken it.
  uint8_t source = 0;
  uint8_t extrapolated = 0;
  /// The one of those two that did better last time.
  uint8_t guess = 0;
  uint8_t note = 0;
  uint8_t velocity_spread = 0;
  bool from_reference = false;
  /// Whether each of the last bytes missed its guess, newest lowest.
  uint32_t outcomes = 0;
  /// The last four bytes, newest lowest.
  uint32_t recent = 0;
  /// Names the field by the quiet bytes before it, as a tag does in self-describing data.
  uint32_t site = 0;
  /// The source's offset in the reference.
  uint32_t place = 0;
};

constexpr uint32_t hash_pair(uint32_t a, uint32_t b) {
  const uint32_t product = (a * 0x2545f491 + b + 1) * 0x9e3779b1;
  return product ^ product >> 15;
}

/// Codes single decisions, numbers and bytes, learns from them, and counts the work done.
template <typename Coder>
class SymbolCoder {
 public:
  /// A mixed decision takes about as long as this many plain ones.
  static constexpr size_t kMixedWork = 4;

  SymbolCoder(Coder& coder, Memory& memory)
      : coder_(coder), memory_(memory), statistics_(memory.statistics) {}

  size_t work() const { return work_; }

  bool flag(Counter& counter, bool bit) {
    ++work_;
    bit = coder_.code(bit, counter.probability());
    counter.learn(bit);
    return bit;
  }

  size_t number(NumberModel& model, size_t value) {
    const auto wanted = static_cast<int>(std::bit_width(value));
    int length = 0;
    while (length < NumberModel::kMaxLength && flag(model.longer[length], length < wanted))
      ++length;
    if (length < 2) return length;
    size_t result = 1;
    int left = length - 1;
    while (left > 0 && result < 4) {
      --left;
      result = result * 2 + flag(model.top_bits[length - 2][result - 1], (value >> left & 1) != 0);
    }
    return result << left | coder_.code_bits(value & ((1U << left) - 1), left);
  }

  /// Whether a run of quiet bytes is unchanged.
  bool run_holds(const Clues& clues, size_t length, bool last_held, bool holds) {
    const size_t kind = std::bit_width(length) * 2 + last_held;
    const std::array<Counter*, 3> counters = {&statistics_.run_holds[kind],
                                              &slot(hash_pair(1, clues.site + length)),
                                              &slot(hash_pair(2, clues.place))};
    return mix(counters, {}, statistics_.run_weights[0], statistics_.run_weights[1], holds);
  }

  /// Whether the byte is the guess.
  bool hit(const Clues& clues, bool is_hit) {
    const uint32_t agree = clues.source == clues.extrapolated ? 1 : 0;
    const uint32_t guess = clues.guess;
    const std::array<Counter*, 7> counters = {
        &statistics_.hit_by_note[clues.note],
        &statistics_.hit_by_outcomes[(clues.outcomes & 15) << 4 | clues.velocity_spread << 1 |
                                     clues.from_reference],
        &slot(hash_pair(3, clues.site * 2 + agree)),
        &slot(hash_pair(4, clues.place * 2 + (clues.outcomes & 1))),
        &slot(hash_pair(5, guess * 2 + agree)),
        &slot(hash_pair(6, (clues.recent & 0xff) << 8 | guess)),
        &slot(hash_pair(7, (clues.recent & 0xffff) << 8 | guess))};
    return mix(counters, {}, statistics_.hit_weights_by_spread[clues.note & 7],
               statistics_.hit_weights_by_outcomes[(clues.outcomes & 3) * 2 + clues.from_reference],
               is_hit);
  }

  /// A byte that is not `excluded`, from its top bit down.
  uint8_t missed_byte(const Clues& clues, uint8_t excluded, uint8_t byte) {
    const std::array<uint32_t, 5> contexts = {
        hash_pair(8, clues.recent & 0xff), hash_pair(9, clues.recent & 0xffff),
        hash_pair(10, clues.site), hash_pair(11, clues.source),
        hash_pair(12, clues.recent & 0xffffff)};
    const int spread = clues.note & 7;
    const Bell moving(spread, clues.extrapolated, excluded);
    const Bell resting(clues.velocity_spread, clues.source, excluded);
    Weights& by_spread = statistics_.bit_weights_by_spread[spread * 2 + clues.from_reference];

    uint32_t node = 1;
    for (int place = 7; place >= 0; --place) {
      const uint32_t low = (node << (place + 1)) & 255;
      if (place == 0 && low == (excluded & 0xfeU)) return excluded ^ 1;
      std::array<Counter*, 6> counters = {&statistics_.byte_bits[node]};
      for (size_t i = 0; i < contexts.size(); ++i) {
        counters[i + 1] = &slot(contexts[i] + node * 0x9e3779b1);
      }
      const bool bit =
          mix(counters, {moving.logit(low, place), resting.logit(low, place)}, by_spread,
              statistics_.bit_weights_by_place[place * 4 + (clues.outcomes & 3)],
              (byte >> place & 1) != 0);
      node = node * 2 + bit;
    }
    return static_cast<uint8_t>(node);
  }

  /// A byte at a quarter of the work, for the rest of a frame that has used up its share.
  uint8_t plain_byte(uint32_t context, uint8_t byte) {
    context = hash_pair(13, context);
    uint32_t node = 1;
    for (int place = 7; place >= 0; --place) {
      node = node * 2 + flag(slot(context + node * 0x9e3779b1), (byte >> place & 1) != 0);
    }
    return static_cast<uint8_t>(node);
  }

 private:
  /// The odds of each half of a range of bytes, if the byte lies near a prediction.
  class Bell {
   public:
    Bell(int spread, uint8_t centre, uint8_t excluded)
        : sums_(&kErrorSums[spread][256 - centre]),
          excluded_(excluded),
          excluded_mass_(sums_[excluded + 1] - sums_[excluded]) {}

    int16_t logit(uint32_t low, int place) const {
      const uint32_t half = 1U << place;
      return static_cast<int16_t>(log_of(mass(low + half, half)) - log_of(mass(low, half)));
    }

   private:
    uint32_t mass(uint32_t from, uint32_t count) const {
      return sums_[from + count] - sums_[from] - (excluded_ - from < count ? excluded_mass_ : 0);
    }

    const uint32_t* sums_;
    uint32_t excluded_;
    uint32_t excluded_mass_;
  };

  Counter& slot(uint32_t hash) { return memory_.table[hash >> (32 - memory_.table_bits)]; }

  /// The counters' logits take the last places of `inputs`.
  template <size_t kCount>
  bool mix(const std::array<Counter*, kCount>& counters, Inputs inputs, Weights& first,
           Weights& second, bool bit) {
    work_ += kMixedWork;
    for (size_t i = 0; i < kCount; ++i) inputs[kInputs - kCount + i] = counters[i]->logit();
    const uint32_t probability = probability_of((first.dot(inputs) + second.dot(inputs)) >> 14);
    bit = coder_.code(bit, probability);
    const int error = (bit ? 65536 : 0) - static_cast<int>(probability);
    const Inputs steps =
        weight_steps(inputs, static_cast<int16_t>(error * (memory_.age < 16 ? 32 : 16) >> 6));
    first.add(steps);
    second.add(steps);
    for (Counter* counter : counters) counter->learn(bit);
    return bit;
  }

  Coder& coder_;
  Memory& memory_;
  Statistics& statistics_;
  size_t work_ = 0;
};

}  // namespace snaprelay::codec::bytewise
