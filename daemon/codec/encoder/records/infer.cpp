#include "codec/encoder/records/infer.hpp"

#include <tuple>

#include "codec/encoder/records/infer_body.hpp"
#include "codec/encoder/records/strides.hpp"

namespace snaprelay::codec::records {
namespace {

constexpr size_t kSampledRecords = 32;

/// A record, and the same entity in the earlier frame; or failing that, a record much like it.
struct Sample {
  const uint8_t* now;
  const uint8_t* before;
};

/// A run, with what the earlier frame seems to have held there.
struct Evidence {
  size_t record_bytes = 0;
  Bytes records;
  Bytes earlier;
  std::vector<Sample> samples;

  size_t count() const { return records.size() / record_bytes; }
};

Column column_of_cell(uint8_t cell, size_t offset_bytes) {
  const uint32_t size_bytes = 1U << (cell & cell::kSizeBits);
  return {.offset_bytes = static_cast<uint32_t>(offset_bytes),
          .size_bytes = size_bytes,
          .width = static_cast<uint8_t>(8 * size_bytes),
          .big_endian = (cell & cell::kBigEndian) != 0};
}

std::vector<Column> columns_of_cells(Bytes cells) {
  std::vector<Column> columns;
  size_t offset_bytes = 0;
  for (const uint8_t cell : cells) {
    columns.push_back(column_of_cell(cell, offset_bytes));
    offset_bytes += columns.back().size_bytes;
  }
  return columns;
}

Evidence gather_evidence(Bytes frame, Bytes earlier, const Run& run) {
  const size_t stride = run.record_bytes;
  Evidence evidence{stride, frame.subspan(run.offset_bytes, stride * run.count)};
  const size_t tail_bytes = frame.size() - run.end();
  if (earlier.size() >= run.offset_bytes + tail_bytes + stride) {
    const size_t room = earlier.size() - run.offset_bytes - tail_bytes;
    evidence.earlier =
        earlier.subspan(run.offset_bytes, run.count == 1 ? stride : room / stride * stride);
  }
  const auto sample = [&](bool changes_only) {
    for (size_t at = 0; at < evidence.records.size() && evidence.samples.size() < kSampledRecords;
         at += stride) {
      const uint8_t* now = &evidence.records[at];
      Sample best{now, at == 0 ? now : now - stride};
      uint32_t least = UINT32_MAX;
      for (size_t other = at - std::min(at, 4 * stride);
           changes_only && other < std::min(at + 5 * stride, evidence.earlier.size());
           other += stride) {
        const uint32_t cost = count_differences(now, &evidence.earlier[other], stride);
        if (cost < least) std::tie(least, best.before) = std::pair(cost, &evidence.earlier[other]);
      }
      if (least != 0) evidence.samples.push_back(best);
    }
  };
  sample(true);
  if (evidence.samples.empty()) sample(false);
  return evidence;
}

/// Words of 32 bits, as most structs have.
Buffer cut_into_words(size_t record_bytes) {
  Buffer cells(record_bytes / 4, 2);
  if ((record_bytes & 2) != 0) cells.push_back(1);
  if ((record_bytes & 1) != 0) cells.push_back(0);
  return cells;
}

/// Roughly the bits that the samples take if the bytes there are one field, in 4 parts.
int field_cost(const Evidence& evidence, const Column& column) {
  int cost = column.size_bytes == 8 ? 9 : 4;
  if (column.offset_bytes % column.size_bytes != 0) cost += 2;
  for (const Sample& sample : evidence.samples) {
    const uint64_t bits = column.load(sample.now);
    const int64_t change = sign_extend(bits - column.load(sample.before), column.width);
    if (change != 0) cost += 4 * (4 + bit_length(magnitude(change)));
    if (column.width == 32 && looks_like_float(bits, 32)) cost -= 6;
    if (column.width == 64 && change != 0 && !looks_like_float(bits, 64)) cost += 32;
  }
  return cost;
}

/// The cheapest way to cut a record into fields of any size.
Buffer cut_by_evidence(const Evidence& evidence, uint8_t byte_order) {
  const size_t size = evidence.record_bytes;
  std::vector<int> least(size + 1, INT32_MAX);
  Buffer first(size);
  least[size] = 0;
  for (size_t at = size; at-- > 0;) {
    for (uint8_t log = 0; log < 4 && at + (1U << log) <= size; ++log) {
      const uint8_t cell = log | byte_order;
      const int cost = field_cost(evidence, column_of_cell(cell, at)) + least[at + (1U << log)];
      if (cost <= least[at]) std::tie(least[at], first[at]) = std::pair(cost, cell);
    }
  }
  Buffer cells;
  for (size_t at = 0; at < size; at += 1U << (first[at] & cell::kSizeBits))
    cells.push_back(first[at]);
  return cells;
}

std::vector<uint64_t> values_of(const Column& column, Bytes records, size_t record_bytes) {
  std::vector<uint64_t> values;
  for (size_t at = 0; at < records.size(); at += record_bytes)
    values.push_back(column.load(&records[at]));
  return values;
}

/// A key differs from record to record, and lasts from frame to frame.
bool is_key(const Evidence& evidence, const Column& column, bool is_early) {
  std::vector<uint64_t> values = values_of(column, evidence.records, evidence.record_bytes);
  const bool rises = std::ranges::is_sorted(values);
  if ((!rises && !is_early) ||
      (column.width >= 32 && looks_like_float(values.back(), column.width)))
    return false;
  std::ranges::sort(values);
  if (std::ranges::adjacent_find(values) != values.end()) return false;
  // Nothing shows that they last, and any wide amounts are distinct.
  if (evidence.earlier.empty()) return rises || values.back() - values[0] < 16 * values.size();
  const std::vector<uint64_t> earlier = values_of(column, evidence.earlier, evidence.record_bytes);
  const size_t lasting = std::ranges::count_if(
      earlier, [&](uint64_t key) { return std::ranges::binary_search(values, key); });
  return 3 * lasting >= 2 * std::min(earlier.size(), values.size());
}

void mark_key(const Evidence& evidence, Buffer& cells) {
  const std::vector<Column> columns = columns_of_cells(cells);
  for (size_t at = 0; at < std::min<size_t>(columns.size(), 64); ++at) {
    if (!is_key(evidence, columns[at], at < 3)) continue;
    cells[at] |= cell::kKey;
    return;
  }
}

/// A field that is no array's own may hold the length of one.
struct Counter {
  size_t cell;
  uint64_t value;
};

enum class Cut : uint8_t { words, little_endian, big_endian };

Proposal propose(const std::vector<Evidence>& parts, Cut cut) {
  Proposal proposal;
  std::vector<Counter> counters;
  const bool has_several =
      std::ranges::count_if(parts, [](const Evidence& part) { return part.count() > 1; }) > 1;
  for (size_t index = 0; index < parts.size(); ++index) {
    const Evidence& part = parts[index];
    Buffer cells = cut == Cut::words
                       ? cut_into_words(part.record_bytes)
                       : cut_by_evidence(part, cut == Cut::big_endian ? cell::kBigEndian : 0);
    proposal.counts[index] = part.count();
    if (part.count() > 1) {
      mark_key(part, cells);
      mark_body(columns_of_cells(cells), part.records, part.record_bytes, cells);
      auto counter = std::ranges::find(counters, part.count(), &Counter::value);
      if (has_several && counter != counters.end()) proposal.cells[counter++->cell] |= cell::kCount;
      counters.erase(counters.begin(), counter);
    } else {
      size_t cell = proposal.cells.size();
      for (const Column& column : columns_of_cells(cells)) {
        counters.push_back({cell++, column.load(part.records.data()) & 0xffff});
      }
    }
    cells.push_back(part.count() > 1 ? cell::kEndOfArray : cell::kEndOfRecord);
    proposal.cells.insert(proposal.cells.end(), cells.begin(), cells.end());
  }
  return proposal;
}

/// The first body is often the player's, and so unlike the rest that it passes for a header.
std::optional<Proposal> propose_bodies_alone(Bytes frame, Bytes earlier,
                                             const std::vector<Run>& runs) {
  if (runs.size() != 2 || runs[0].end() != runs[1].record_bytes) return std::nullopt;
  const Run all{0, runs[1].record_bytes, runs[1].count + 1};
  Proposal proposal = propose({gather_evidence(frame, earlier, all)}, Cut::words);
  return has_body(proposal.cells) ? std::optional(proposal) : std::nullopt;
}

}  // namespace

Buffer with_bodies_marked(Bytes cells, std::span<const Bytes> tables) {
  Buffer marked;
  for (const Bytes records : tables) {
    const auto end = std::ranges::find_if(cells, cell::is_end);
    Buffer part(cells.begin(), end);
    const std::vector<Column> columns = columns_of_cells(part);
    mark_body(columns, records, columns.back().offset_bytes + columns.back().size_bytes, part);
    marked.insert(marked.end(), part.begin(), part.end());
    marked.push_back(*end);
    cells = cells.subspan(part.size() + 1);
  }
  return marked;
}

std::vector<Proposal> propose_layouts(Bytes frame, Bytes earlier) {
  const size_t growth_bytes =
      earlier.empty() ? 0 : magnitude(std::ssize(frame) - std::ssize(earlier));
  std::vector<Proposal> proposals;
  for (const std::vector<Run>& runs : find_runs(frame, growth_bytes)) {
    if (std::ranges::any_of(
            runs, [](const Run& run) { return run.record_bytes > 4 * schema::kMaxFieldsPerTable; }))
      continue;
    if (const std::optional<Proposal> bodies = propose_bodies_alone(frame, earlier, runs))
      return {*bodies};
    std::vector<Evidence> parts;
    parts.reserve(runs.size());
    for (const Run& run : runs) parts.push_back(gather_evidence(frame, earlier, run));
    std::array cuts = {Cut::words, Cut::little_endian, Cut::big_endian};
    if (std::ranges::max(runs, {}, &Run::count).record_bytes % 4 != 0) std::swap(cuts[0], cuts[1]);
    for (const Cut cut : cuts) {
      Proposal proposal = propose(parts, cut);
      if (std::ranges::find(proposals, proposal.cells, &Proposal::cells) == proposals.end()) {
        proposals.push_back(std::move(proposal));
      }
    }
  }
  return proposals;
}

}  // namespace snaprelay::codec::records
