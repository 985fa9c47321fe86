#pragma once

#include <tuple>

#include "codec/format/records/context.hpp"

// Codes the values of columns that have no MotionStats: a few guesses, then a difference from an
// anchor.
namespace snaprelay::codec::records {

template <typename Coder>
class ValueCoder {
 public:
  ValueCoder(Coder& coder, const TableContext& context)
      : coder_(coder), stats_(context.stats), table_(context.table), searches_(context.searches) {}

  /// `bits` differs from `old`. `id` numbers the column within the kind.
  uint64_t code(const Column& column, ColumnStats& own, uint32_t id, bool is_new, uint64_t old,
                uint64_t bits) {
    const uint32_t hash = (static_cast<uint32_t>(old) + id * 0x632be5abU) * 0x9e3779b1U;
    Successors& next = stats_.successors[(hash >> 20) & (stats_.successors.size() - 1)];
    const auto low = static_cast<uint32_t>(old);
    const std::array<uint32_t, kGuesses> guesses = {
        next[0],       low + own.changes[0],
        next[1],       low + own.changes[1],
        own.values[0], stats_.columns[own.twin].values[0],
        own.values[1], 0};
    if (!code_guess(column, own, is_new, guesses, old, bits)) {
      bits = code_miss(column, own, is_new, old, bits);
      if (!is_new && own.misses < UINT8_MAX) ++own.misses;
    } else if (!is_new && own.hits < UINT8_MAX) {
      ++own.hits;
    }
    const auto value = static_cast<uint32_t>(bits);
    promote(next, value);
    promote(own.values, value);
    if (!is_new) promote(own.changes, value - low);
    if (column.content == Content::word && bits != 0) {
      const int vote = looks_like_float(bits, column.width) ? 1 : -1;
      own.float_votes = static_cast<int8_t>(std::clamp(own.float_votes + vote, -16, 16));
    }
    return bits;
  }

  /// The decoder's `now` holds the old bytes beforehand.
  template <typename Byte>
  void code_string(const uint8_t* old, Byte* now, size_t size_bytes) {
    ByteStats& model = stats_.strings[0];
    uint32_t changes = 0;
    for (size_t at = 0; at < size_bytes; ++at) {
      const uint32_t context = (changes & 3) * 2 + (old[at] == 0);
      changes = changes * 2 + !coder_.bit(model.same[context], now[at] == old[at]);
      if ((changes & 1) == 0) continue;
      const uint32_t high = coder_.symbol(model.nibbles[16], now[at] >> 4);
      const uint32_t low = coder_.symbol(model.nibbles[high], now[at] & 15);
      if constexpr (!Coder::kEncodes) now[at] = static_cast<uint8_t>(high << 4 | low);
    }
  }

 private:
  template <size_t kSize>
  static void promote(std::array<uint32_t, kSize>& recent, uint32_t value) {
    if (recent[0] == value) return;
    if (kSize > 2 && recent[1] != value) recent[kSize - 1] = recent[1];
    recent[1] = recent[0];
    recent[0] = value;
  }

  /// A guess replaces the low 32 bits.
  static uint64_t widen(const Column& column, uint64_t old, uint32_t low) {
    return ((old >> 32 << 32) | low) & low_bits(column.width);
  }

  bool code_guess(const Column& column, ColumnStats& own, bool is_new,
                  const std::array<uint32_t, kGuesses>& guesses, uint64_t old, uint64_t& bits) {
    // A bit per hash of the values ruled out; a rare collision only loses a guess.
    const auto mark = [](uint64_t value) {
      return uint64_t{1} << (value * 0x9e3779b97f4a7c15 >> 58);
    };
    uint64_t tried = mark(old);
    for (size_t index = 0; index < kGuesses; ++index) {
      const uint64_t guess = widen(column, old, guesses[index]);
      if ((tried & mark(guess)) != 0) continue;
      tried |= mark(guess);
      if (coder_.bit(own.guessed[2 * index + is_new], bits == guess)) {
        bits = guess;
        return true;
      }
    }
    return false;
  }

  /// As an integer; a float loses its fraction.
  static uint64_t whole_part(const Column& column, uint64_t bits) {
    return static_cast<uint64_t>(to_fixed(column.split(bits), 0));
  }

  static bool is_whole(const Column& column, uint64_t bits) {
    const FloatParts parts = column.split(bits);
    return parts.normal && lowest_exponent(parts) >= 0 && parts.exponent < 0;
  }

  static uint64_t difference(const Column& column, bool whole, uint64_t anchor, uint64_t value) {
    return fold_sign(whole ? value - whole_part(column, anchor)
                           : sign_extend(value - anchor, column.width));
  }

  uint64_t code_miss(const Column& column, ColumnStats& own, bool is_new, uint64_t old,
                     uint64_t bits) {
    const bool whole = column.content != Content::integer &&
                       coder_.bit(own.is_whole, Coder::kEncodes && is_whole(column, bits));
    const uint64_t value = whole ? whole_part(column, bits) : bits;
    const uint64_t anchor = code_anchor(column, own, is_new, old, whole, value);
    const uint64_t folded = code_difference(coder_, own.lengths[is_new], table_.lengths[is_new],
                                            difference(column, whole, anchor, value));
    if (!whole) return (anchor + unfold_sign(folded)) & low_bits(column.width);
    const auto number = static_cast<int64_t>(whole_part(column, anchor) + unfold_sign(folded));
    return column.format().join(number < 0, magnitude(number), 0);
  }

  /// One of: the old value, the column's latest, its twin's latest, zero.
  uint64_t code_anchor(const Column& column, ColumnStats& own, bool is_new, uint64_t old,
                       bool whole, uint64_t value) {
    const auto latest = [&](size_t index) {
      return widen(column, old, stats_.columns[index].values[0]);
    };
    const auto cost = [&](uint64_t anchor) {
      return bit_length(difference(column, whole, anchor, value));
    };
    const std::array<uint64_t, 4> anchors = {old, widen(column, old, own.values[0]),
                                             latest(own.twin), 0};
    const auto model = [&](size_t node) -> Bit& { return own.anchor[3 * is_new + node]; };
    size_t choice = 0;
    size_t twin = own.twin;
    ++table_.misses;
    if constexpr (Coder::kEncodes) {
      int least = INT32_MAX;
      for (size_t index = 0; index < anchors.size(); ++index) {
        const int bits = cost(anchors[index]) * kOctave + model(0).cost(index >= 2) +
                         model(1 + index / 2).cost(index % 2 != 0);
        if (bits < least) std::tie(least, choice) = std::pair(bits, index);
      }
      least = least / kOctave - 8;
      if (least > 0 && searches_.is_twin_due(table_.misses)) {
        for (size_t index = 0; index < std::min<size_t>(stats_.columns.size(), 256); ++index) {
          const int bits = cost(latest(index));
          if (bits < least) std::tie(least, twin, choice) = std::tuple(bits, index, size_t{2});
        }
      }
    }
    const size_t high = coder_.bit(model(0), choice >= 2);
    choice = 2 * high + coder_.bit(model(1 + high), choice % 2 != 0);
    if (choice != 2) return anchors[choice];
    if (coder_.bit(table_.new_twin, twin != own.twin)) {
      own.twin = static_cast<uint16_t>(coder_.uniform(twin, stats_.columns.size()));
    }
    return latest(own.twin);
  }

  Coder& coder_;
  Stats& stats_;
  TableStats& table_;
  Searches searches_;
};

}  // namespace snaprelay::codec::records
