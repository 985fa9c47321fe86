#pragma once

#include "codec/format/bytes/memory.hpp"

namespace snaprelay::codec::bytewise {

/// What is known about the next byte.
struct ByteContext {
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
  /// The last three bytes, newest highest.
  uint32_t recent = 0;
  /// Names the field by the quiet bytes before it, as a tag does in self-describing data.
  uint32_t site = 0;
  /// The source's offset in the reference.
  uint32_t place = 0;
};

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
  bool run_holds(uint32_t site, uint32_t place, size_t length, bool last_held, bool holds) {
    Counter& counter = statistics_.run_holds[std::bit_width(length) * 2 + last_held];
    BitHistory& by_site = slot(hash(1, site + length));
    BitHistory& by_place = slot(hash(2, place));
    const Inputs inputs = {counter.logit(), logit(by_site), logit(by_place)};
    holds = mix(inputs + inputs, statistics_.run_weights[0], statistics_.run_weights[1], holds);
    learn(holds, counter, by_site, by_place);
    return holds;
  }

  /// Whether the byte is the guess.
  bool hit(const ByteContext& known, bool is_hit) {
    const uint32_t agree = known.source == known.extrapolated ? 1 : 0;
    const uint32_t guess = known.guess;
    Counter& by_note = statistics_.hit_by_note[known.note];
    Counter& by_outcomes =
        statistics_.hit_by_outcomes[(known.outcomes & 15) << 4 | known.velocity_spread << 1 |
                                    known.from_reference];
    BitHistory& by_site = slot(hash(3, known.site * 2 + agree));
    BitHistory& by_place = slot(hash(4, known.place * 2 + (known.outcomes & 1)));
    BitHistory& by_guess = slot(hash(5, guess * 2 + agree));
    BitHistory& by_one = slot(hash(6, (known.recent >> 16) << 8 | guess));
    BitHistory& by_two = slot(hash(7, (known.recent >> 8) << 8 | guess));
    const Inputs inputs = {by_note.logit(), by_outcomes.logit(), logit(by_site), logit(by_place),
                           logit(by_guess), logit(by_one),       logit(by_two),  128};
    is_hit =
        mix(inputs, statistics_.hit_weights_by_spread[known.note & 7],
            statistics_.hit_weights_by_outcomes[(known.outcomes & 3) * 2 + known.from_reference],
            is_hit);
    by_note.learn(is_hit);
    learn(is_hit, by_outcomes, by_site, by_place, by_guess, by_one, by_two);
    return is_hit;
  }

  /// A byte that is not `excluded`, as part of a number: from its top bit down.
  uint8_t number_byte(const ByteContext& known, uint8_t excluded, uint8_t byte) {
    const std::array<uint32_t, 4> contexts = {hash(8, known.recent >> 16),
                                              hash(9, known.recent >> 8), hash(10, known.site),
                                              hash(11, known.source)};
    const int spread = known.note & 7;
    const ErrorCurve& moving = error_curves_[spread];
    const ErrorCurve& resting = error_curves_[known.velocity_spread];
    Weights& by_spread = statistics_.number_weights_by_spread[spread * 2 + known.from_reference];
    auto& counters = statistics_.number_bits[known.from_reference];

    uint32_t node = 1;
    for (int place = 7; place >= 0; --place) {
      const uint32_t low = (node << (place + 1)) & 255;
      if (place == 0 && low == (excluded & 0xfeU)) return excluded ^ 1;
      BitHistory& by_one = slot(contexts[0], node);
      BitHistory& by_two = slot(contexts[1], node);
      BitHistory& by_site = slot(contexts[2], node);
      BitHistory& by_source = slot(contexts[3], node);
      const Inputs inputs = {counters[node].logit(),
                             logit(by_one),
                             logit(by_two),
                             logit(by_site),
                             logit(by_source),
                             moving.logit(place, low - known.extrapolated),
                             resting.logit(place, low - known.source)};
      Weights& by_place = statistics_.number_weights_by_place[place * 4 + (known.outcomes & 3)];
      const bool bit = mix(inputs, by_spread, by_place, (byte >> place & 1) != 0);
      learn(bit, counters[node], by_one, by_two, by_site, by_source);
      node = node * 2 + bit;
    }
    return static_cast<uint8_t>(node);
  }

  /// The same as part of a bit stream: from its bottom bit up, by contexts that slide bit by bit,
  /// so that a code is recognised wherever in a byte it starts.
  uint8_t stream_byte(const ByteContext& known, uint8_t excluded, uint8_t byte) {
    const uint32_t after_byte = hash(12, known.recent >> 16);
    const uint32_t after_site = hash(13, known.site);
    uint32_t recent = known.recent;
    uint32_t node = 1;
    // 1 while the bits so far are the excluded byte's.
    uint32_t follows = 1;
    for (int place = 0; place < 8; ++place) {
      Counter& by_8 = statistics_.stream_bits[recent >> 16];
      BitHistory& by_12 = slot(hash(14, recent >> 12));
      BitHistory& by_14 = slot(hash(15, recent >> 10));
      BitHistory& by_24 = slot(hash(16, recent));
      BitHistory& by_one = slot(after_byte, node);
      BitHistory& by_site = slot(after_site, node);
      const uint32_t excluded_bit = excluded >> place & 1;
      const auto lean = static_cast<int16_t>(follows * (excluded_bit * 256 - 128));
      const Inputs inputs = {by_8.logit(),  logit(by_12),   logit(by_14), logit(by_24),
                             logit(by_one), logit(by_site), lean};
      const bool bit = mix(inputs, statistics_.stream_weights_by_outcomes[known.outcomes & 3],
                           statistics_.stream_weights_by_place[place], (byte >> place & 1) != 0);
      learn(bit, by_8, by_12, by_14, by_24, by_one, by_site);
      follows &= ~(excluded_bit ^ uint32_t{bit});
      node = node * 2 + bit;
      recent = recent >> 1 | uint32_t{bit} << 23;
    }
    return static_cast<uint8_t>(recent >> 16);
  }

  /// A byte at a fraction of the work, for the rest of a frame that has used up its share.
  uint8_t plain_byte(uint32_t context, uint8_t byte) {
    uint32_t node = 1;
    for (int place = 7; place >= 0; --place) {
      BitHistory& history = slot(hash(17, context), node);
      const bool bit = coder_.code_unsure((byte >> place & 1) != 0, probability_of(logit(history)));
      kBitHistories.learn(history, bit);
      node = node * 2 + bit;
    }
    work_ += 8;
    return static_cast<uint8_t>(node);
  }

 private:
  static constexpr uint32_t kGolden = 0x9e3779b1;

  static uint32_t hash(uint32_t use, uint32_t context) {
    const uint32_t product = (use * 0x2545f491 + context) * kGolden;
    return (product ^ product >> 15) * kGolden;
  }

  static int16_t logit(BitHistory history) { return kBitHistories.logit(history); }

  template <typename... Histories>
  static void learn(bool bit, Counter& counter, Histories&... histories) {
    counter.learn(bit);
    (kBitHistories.learn(histories, bit), ...);
  }

  BitHistory& slot(uint32_t hashed, uint32_t node = 0) {
    return memory_.table[(hashed + node * kGolden) >> (32 - memory_.table_bits)];
  }

  [[gnu::always_inline]] bool mix(Inputs inputs, Weights& first, Weights& second, bool bit) {
    work_ += kMixedWork;
    const Inputs weights = wrapping_sum(first.vector(), second.vector());
    const uint32_t probability = probability_of(dot_product(weights, inputs) >> 14);
    bit = coder_.code_unsure(bit, probability);
    const int error = bit * 65536 - static_cast<int>(probability);
    const auto factor = static_cast<int16_t>(error * 3 >> 3);
    const Inputs steps = (multiply_high(inputs, factor) + 1) >> 1;
    first.add(steps);
    second.add(steps);
    return bit;
  }

  Coder& coder_;
  Memory& memory_;
  Statistics& statistics_;
  const std::array<ErrorCurve, kSpreads>& error_curves_ = error_curves();
  size_t work_ = 0;
};

}  // namespace snaprelay::codec::bytewise
