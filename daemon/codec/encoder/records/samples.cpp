#include "codec/encoder/records/samples.hpp"

#include "codec/format/records/record_match.hpp"

namespace snaprelay::codec::records {
namespace {

/// More evidence than this changes few verdicts, and the work grows with it.
constexpr size_t kMostRecords = 128;
constexpr size_t kMostPairs = 256;
constexpr size_t kKeyedSamples = 4;

std::vector<uint64_t> column_values(const Column& column, Bytes records, size_t record_bytes) {
  std::vector<uint64_t> values;
  for (size_t at = 0; at < records.size(); at += record_bytes)
    values.push_back(column.load(&records[at]));
  return values;
}

/// Evenly spread, the last first.
template <typename Item>
void thin_out(std::vector<Item>& items, size_t most) {
  std::ranges::reverse(items);
  if (items.size() <= most) return;
  for (size_t at = 0; at < most; ++at) items[at] = items[at * items.size() / most];
  items.resize(most);
}

}  // namespace

bool TableSamples::is_key(const Column& column, bool is_early) const {
  std::vector<uint64_t> earlier;
  size_t lasting = 0;
  size_t could_last = 0;
  bool is_compact = false;
  for (const Sample& sample : std::span(samples_).last(std::min(samples_.size(), kKeyedSamples))) {
    std::vector<uint64_t> values = column_values(column, sample.frame, record_bytes_);
    if (values.size() < 2) continue;
    const bool rises = std::ranges::is_sorted(values);
    if ((!rises && !is_early) ||
        (column.width >= 32 && looks_like_float(values.back(), column.width)))
      return false;
    std::ranges::sort(values);
    if (std::ranges::adjacent_find(values) != values.end()) return false;
    is_compact = rises || values.back() - values[0] < 16 * values.size();
    lasting += std::ranges::count_if(
        earlier, [&](uint64_t key) { return std::ranges::binary_search(values, key); });
    could_last += std::min(earlier.size(), values.size());
    earlier = std::move(values);
  }
  // In one frame nothing shows that they last, and any wide amounts are distinct.
  return could_last == 0 ? is_compact : 3 * lasting >= 2 * could_last;
}

std::optional<size_t> TableSamples::find_key(std::span<const Column> columns, size_t early) const {
  for (size_t at = 0; at < std::min<size_t>(columns.size(), 64); ++at) {
    const Column& column = columns[at];
    const bool is_number = column.content == Content::integer || column.content == Content::word;
    if (is_number && is_key(column, at < early)) return at;
  }
  return std::nullopt;
}

void TableSamples::match(const Column* key) {
  TablePlan plan;
  plan.record_bytes = static_cast<uint32_t>(record_bytes_);
  if (key != nullptr) {
    plan.columns = {*key};
    plan.key = 0;
  }
  records.clear();
  pairs.clear();
  resumed = continued = 0;
  RecordMatch match;
  History old;
  // For each record, a bit for each step in which it changed.
  Buffer changes;
  for (const Sample& sample : samples_) {
    match_records(plan, old, sample.frame, match);
    Buffer next(match.count);
    for (size_t index = 0; index < match.count; ++index) {
      const uint8_t* now = records.emplace_back(&sample.frame[index * record_bytes_]);
      const size_t source = match.source(index);
      if (source == kNone) continue;
      const uint8_t* before = old.records + source * record_bytes_;
      const bool changed = std::memcmp(before, now, record_bytes_) != 0;
      if (changed) pairs.push_back({before, now, sample.gap});
      next[index] = static_cast<uint8_t>(changes[source] * 2 + changed);
      const int steps = next[index];
      resumed += (steps & 3) == 1 && steps > 1;
      continued += (steps & 7) == 7;
    }
    changes = std::move(next);
    old.records = sample.frame.data();
    old.sizes.records = static_cast<uint16_t>(match.count);
  }
  thin_out(records, kMostRecords);
  thin_out(pairs, kMostPairs);
}

bool holds_floats(const Column& column, std::span<const uint8_t* const> records) {
  if (column.width != 32 && column.width != 64) return false;
  size_t floats = 0;
  size_t others = 0;
  for (const uint8_t* record : records) {
    const uint64_t bits = column.load(record);
    if ((bits & low_bits(column.width - 1)) == 0) continue;
    ++(looks_like_float(bits, column.width) ? floats : others);
    if (others * 16 > records.size()) return false;
  }
  return floats > 15 * others;
}

}  // namespace snaprelay::codec::records
