#pragma once

#include "codec/format/records/context.hpp"

// Version 2's way with a long table of narrow records that has no history, as in a first frame. It
// goes column by column with models of its own, several times as fast as record by record.
namespace snaprelay::codec::records {

/// Wider records have mostly idle columns, which cost nothing record by record.
inline constexpr size_t kMostColumnwiseColumns = 16;
/// Fewer records do not pay for models that start from nothing.
inline constexpr size_t kLeastColumnwiseRecords = 128;

inline bool may_go_columnwise(const TablePlan& plan) {
  return plan.columns.size() <= kMostColumnwiseColumns &&
         std::ranges::count(plan.columns, Content::bytes, &Column::content) == 0;
}

template <typename Coder>
class ColumnwiseCoder {
 public:
  /// `outcomes` is scratch memory.
  ColumnwiseCoder(Coder& coder, const TableContext& context, Buffer& outcomes)
      : coder_(coder), context_(context), outcomes_(outcomes) {}

  /// As TableCoder::code(). The records are all quiet afterwards.
  bool code(Bytes records, size_t limit_bytes, Buffer& state) {
    const TablePlan& plan = context_.plan;
    const size_t count = coder_.few_bits(records.size() / plan.record_bytes, 16);
    if (count > std::min(limit_bytes / plan.record_bytes, kMaxFrameBytes)) return false;
    const HistorySizes sizes{.records = static_cast<uint16_t>(count),
                             .motions = static_cast<uint8_t>(context_.table.motions)};
    append_items(state, &sizes, 1);
    const size_t start = state.size();
    append_items(state, records.data(), records.size());
    state.resize(start + padded(count * plan.record_bytes));
    outcomes_.assign(count, 0);
    for (const Column& column : plan.columns) code_column(column, state.data() + start);
    return true;
  }

 private:
  enum Outcome : uint8_t { on_line, in_step, missed };

  /// The low bits that are 0 in all its values, as in floats that are whole numbers.
  int code_idle_bits(const Column& column, const uint8_t* record) {
    uint64_t used = uint64_t{1} << (column.width - 1);
    for (size_t left = Coder::kEncodes ? outcomes_.size() : 0; left > 0 && used % 2 == 0; --left) {
      used |= column.load(record);
      record += context_.plan.record_bytes;
    }
    return static_cast<int>(coder_.uniform(__builtin_ctzll(used), column.width));
  }

  /// Values often repeat or rise in even steps, as the places of things on a grid do. The *line*
  /// carries such a run on past the records that stray from it.
  [[gnu::noinline, gnu::flatten]] void code_column(const Column& column, uint8_t* record) {
    const BitMeter meter(coder_, context_, column);
    const int idle_bits = code_idle_bits(column, record);
    const int width = column.width - idle_bits;
    const uint64_t mask = low_bits(width);
    std::array<Bit, 9> is_on_line, is_in_step;
    std::array<Distribution, 2> lengths;
    std::array<uint8_t, 2> usual_lengths = {24, 24};
    uint64_t line = 0, step = 0, last = 0, last_step = 0;
    // By how many bits the line has lately been nearer than the last value, in 16 parts.
    int line_lead = 0;
    Outcome outcome = on_line;
    for (uint8_t& beside : outcomes_) {
      uint64_t value = column.load(record) >> idle_bits;
      line = (line + step) & mask;
      const uint64_t stepped = (last + step) & mask;
      const size_t context = 3 * beside + outcome;
      if (coder_.bit(is_on_line[context], value == line)) {
        value = line;
        outcome = on_line;
      } else if (stepped != line && coder_.bit(is_in_step[context], value == stepped)) {
        line = value = stepped;
        outcome = in_step;
      } else {
        const auto from = [&](uint64_t anchor) {
          return fold_sign(sign_extend(value - anchor, width));
        };
        const uint64_t anchor = line_lead >= 0 ? line : last;
        const size_t model = beside == missed;
        value = (anchor + unfold_sign(code_difference(coder_, usual_lengths[model], lengths[model],
                                                      from(anchor)))) &
                mask;
        line_lead += top_bit(from(last) | 1) - top_bit(from(line) | 1) - line_lead / 16;
        if (((value - last) & mask) == last_step) step = last_step, line = value;
        outcome = missed;
      }
      if constexpr (!Coder::kEncodes) column.store(record, value << idle_bits);
      last_step = (value - last) & mask;
      last = value;
      beside = outcome;
      record += context_.plan.record_bytes;
    }
  }

  Coder& coder_;
  const TableContext& context_;
  /// For each record, that of the column before.
  Buffer& outcomes_;
};

}  // namespace snaprelay::codec::records
