#include "codec/encoder/records/infer.hpp"

#include <utility>

#include "codec/encoder/records/arrays.hpp"
#include "codec/encoder/records/fields.hpp"
#include "codec/encoder/records/infer_body.hpp"

namespace snaprelay::codec::records {
namespace {

/// Each costs a cut and a trial. The second must be nearly as plausible as the first.
constexpr size_t kMostOutlines = 2;
constexpr double kNearlyAsPlausible = 0.12;
/// An outline less plausible than this has a lone struct for a rival.
constexpr double kDoubtful = 0.3;
/// How far from either end of a struct the count of a later array is looked for.
constexpr size_t kCountReachBytes = 48;
/// A frame with no array is tried as one struct up to this size.
constexpr size_t kMostStructBytes = 2048;

constexpr size_t kShortRecordBytes = 16;
constexpr size_t kShortArrayBytes = 128;

/// A frame's parts and their count fields, before records are cut into fields.
struct Outline {
  std::vector<Run> runs;
  std::vector<std::vector<FixedCell>> counts;
  /// Of the samples that it fits.
  std::vector<TableSamples> tables;
  size_t fitting = 0;
  /// About 1 for a frame that is all arrays of entities.
  double plausibility = 0;

  Counts usual() const {
    Counts usual = {};
    for (size_t part = 0; part < runs.size(); ++part) usual[part] = runs[part].count;
    return usual;
  }

  /// `cut(part)` gives a part's cells.
  template <typename CutPart>
  Buffer cells(CutPart cut) const {
    Buffer all;
    for (size_t part = 0; part < runs.size(); ++part) {
      Writer(all).raw(cut(part));
      all.push_back(runs[part].count > 1 ? cell::kEndOfArray : cell::kEndOfRecord);
    }
    return all;
  }
};

/// Calls `visit` with the tables of each sample that fits, and the frames since the last that did.
template <typename Visit>
size_t split_samples(const Outline& outline, std::span<const Sample> samples, Visit visit) {
  const LayoutPointer layout = make_layout(nullptr, 0, outline.cells([&](size_t part) {
    return cut_into_words(outline.runs[part].record_bytes, outline.counts[part]);
  }));
  if (layout == nullptr) return 0;
  std::vector<Bytes> tables;
  size_t fitting = 0;
  uint32_t gap = 0;
  for (const Sample& sample : samples) {
    gap += sample.gap;
    if (!split_by_layout(*layout, sample.frame, outline.usual(), tables)) {
      if (&sample == &samples.back()) return 0;
      continue;
    }
    visit(tables, std::exchange(gap, 0));
    ++fitting;
  }
  return fitting;
}

size_t count_fitting(const Outline& outline, std::span<const Sample> samples) {
  return split_samples(outline, samples, [](const std::vector<Bytes>&, uint32_t) {});
}

struct CountField {
  size_t part;
  FixedCell cell;
};

/// The fields before an array that hold its length in this frame, the likeliest first.
std::vector<CountField> find_count_fields(Bytes frame, const std::vector<Run>& runs, size_t array) {
  std::vector<CountField> found;
  for (size_t part = array; part-- > 0;) {
    const Run& run = runs[part];
    for (const uint8_t size : {2, 1, 0, 2 | cell::kBigEndian, 1 | cell::kBigEndian}) {
      const size_t size_bytes = column_of_cell(size, 0).size_bytes;
      for (size_t end = run.count == 1 ? run.record_bytes : 0; end >= size_bytes; --end) {
        if (end > kCountReachBytes && run.record_bytes - end > kCountReachBytes) continue;
        if (column_of_cell(size, end - size_bytes).load(&frame[run.offset_bytes]) ==
            runs[array].count) {
          found.push_back({part, {end - size_bytes, static_cast<uint8_t>(size | cell::kCount)}});
        }
      }
    }
  }
  found.resize(std::min<size_t>(found.size(), 4));
  return found;
}

/// Tries the count fields for the arrays from `part` on, in their order, and keeps in `best` the
/// outline that fits most samples. Of equals, the first has the most count fields.
void choose_counts(Bytes frame, std::span<const Sample> samples, Outline& outline, size_t part,
                   size_t from_byte, size_t& tries, Outline& best) {
  while (part < outline.runs.size() && outline.runs[part].count == 1) ++part;
  if (tries == 0 || best.fitting == samples.size()) return;
  if (part == outline.runs.size()) {
    --tries;
    outline.fitting = count_fitting(outline, samples);
    if (outline.fitting > best.fitting) best = outline;
    return;
  }
  for (const CountField& field : find_count_fields(frame, outline.runs, part)) {
    const size_t at = outline.runs[field.part].offset_bytes + field.cell.offset_bytes;
    if (at < from_byte) continue;
    outline.counts[field.part].push_back(field.cell);
    choose_counts(frame, samples, outline, part + 1,
                  at + column_of_cell(field.cell.cell, 0).size_bytes, tries, best);
    outline.counts[field.part].pop_back();
  }
  // A later count field must not be taken for this array's.
  choose_counts(frame, samples, outline, part + 1, outline.runs[part].end(), tries, best);
}

void add_outline(Bytes frame, std::vector<Run> runs, std::span<const Sample> samples,
                 std::vector<Outline>& outlines) {
  const auto alike = [](const Run& a, const Run& b) {
    return a.record_bytes == b.record_bytes && (a.count == 1) == (b.count == 1);
  };
  const auto is_known = [&](const Outline& known) {
    return std::ranges::equal(known.runs, runs, alike);
  };
  if (runs.empty() || runs.size() > kMaxParts || std::ranges::any_of(outlines, is_known)) return;
  Outline outline{.runs = std::move(runs)};
  outline.counts.resize(outline.runs.size());
  Outline best;
  size_t tries = 12;
  choose_counts(frame, samples, outline, 0, 0, tries, best);
  if (best.fitting != 0) outlines.push_back(std::move(best));
}

/// The first record is often the player's, and so unlike the rest that it passes for a header.
std::vector<Run> without_false_header(const std::vector<Run>& runs) {
  if (runs.size() != 2 || runs[0].count != 1 || runs[0].end() != runs[1].record_bytes) return {};
  return {{0, runs[1].record_bytes, runs[1].count + 1}};
}

/// In a frame of one size, a few words in a row are a struct's members, each with its own habits.
std::vector<Run> without_short_arrays(const std::vector<Run>& runs) {
  std::vector<Run> merged;
  for (Run run : runs) {
    const size_t size_bytes = run.count * run.record_bytes;
    if ((run.record_bytes <= kShortRecordBytes && size_bytes <= kShortArrayBytes) ||
        (run.record_bytes <= 8 && size_bytes <= kMostStructBytes / 4))
      run = {run.offset_bytes, size_bytes, 1};
    if (run.count == 1 && !merged.empty() && merged.back().count == 1) {
      merged.back().record_bytes += run.record_bytes;
    } else {
      merged.push_back(run);
    }
  }
  return merged;
}

/// Before its fields are known, an array is matched by any integer near a record's start. Returns
/// whether one is a key.
bool match_uncut(TableSamples& table) {
  std::vector<Column> columns;
  for (size_t at = 0; at < 12; ++at) {
    for (uint8_t size = 0; size < 2 && at + size < table.record_bytes(); ++size)
      columns.push_back(column_of_cell(size, at));
  }
  const std::optional<size_t> key = table.find_key(columns, 16);
  table.match(key ? &columns[*key] : nullptr);
  // Among a few records, some byte of any number is distinct.
  return key && (*key < 2 || table.pairs.size() >= 4);
}

/// A trial of a few frames ends before any prediction pays, so keys and counts tell more than it
/// does.
void gather_tables(Outline& outline, std::span<const Sample> samples) {
  for (const Run& run : outline.runs) outline.tables.emplace_back(run.record_bytes);
  split_samples(outline, samples, [&](const std::vector<Bytes>& tables, uint32_t gap) {
    for (size_t part = 0; part < tables.size(); ++part) outline.tables[part].add(tables[part], gap);
  });
  for (size_t part = 0; part < outline.runs.size(); ++part) {
    const Run& run = outline.runs[part];
    const bool has_key = match_uncut(outline.tables[part]);
    const double share = static_cast<double>(run.count * run.record_bytes) /
                         static_cast<double>(outline.runs.back().end());
    outline.plausibility += (run.count == 1 ? 0 : has_key ? share : share / 2) - 0.05;
    for (const FixedCell& count : outline.counts[part])
      outline.plausibility += (count.cell & cell::kSizeBits) == 0 ? 0.08 : 0.15;
  }
}

std::vector<Outline> find_outlines(std::span<const Sample> samples) {
  const Bytes last = samples.back().frame;
  const Bytes first = samples.front().frame;
  std::vector<Outline> outlines;
  const bool keeps_size =
      samples.size() > 1 && std::ranges::all_of(samples, [&](const Sample& sample) {
        return sample.frame.size() == last.size();
      });
  const auto add = [&](Bytes frame, std::vector<Run> runs) {
    if (keeps_size || samples.size() == 1) runs = without_short_arrays(runs);
    add_outline(frame, without_false_header(runs), samples, outlines);
    add_outline(frame, runs, samples, outlines);
  };
  for (const std::vector<Run>& runs : tile_frame(last)) add(last, runs);
  for (const std::vector<Run>& runs :
       find_runs(last, magnitude(std::ssize(last) - std::ssize(first))))
    add(last, runs);
  const auto fits_all = [&](const Outline& outline) { return outline.fitting == samples.size(); };
  if (samples.size() > 1 && std::ranges::none_of(outlines, fits_all)) {
    for (const std::vector<Run>& runs : tile_frame(first)) add(first, runs);
  }
  std::ranges::stable_sort(outlines, std::greater(), &Outline::fitting);
  const size_t most_fitting = outlines.empty() ? 0 : outlines[0].fitting;
  std::erase_if(outlines, [&](const Outline& outline) {
    return 2 * outline.fitting <= samples.size() || outline.fitting < most_fitting;
  });
  for (Outline& outline : outlines) gather_tables(outline, samples);
  std::ranges::stable_sort(outlines, std::greater(), &Outline::plausibility);
  const double best = outlines.empty() ? 0 : outlines[0].plausibility;
  while (outlines.size() > kMostOutlines ||
         (outlines.size() > 1 && outlines.back().plausibility < best - kNearlyAsPlausible))
    outlines.pop_back();
  if (keeps_size && best < kDoubtful && !last.empty() && last.size() <= kMostStructBytes) {
    const size_t known = outlines.size();
    add(last, {{0, last.size(), 1}});
    if (outlines.size() > known) gather_tables(outlines.back(), samples);
  }
  return outlines;
}

Buffer with_marks(const Outline& outline, size_t part, Buffer cells) {
  if (outline.runs[part].count == 1) return cells;
  const TableSamples& table = outline.tables[part];
  const std::vector<Column> columns = columns_of_cells(cells);
  if (const std::optional<size_t> key = table.find_key(columns, 4)) cells[*key] |= cell::kKey;
  mark_body(columns, table.latest(), table.record_bytes(), cells);
  return cells;
}

void propose_cuts(const Outline& outline, std::vector<Proposal>& proposals) {
  std::array<std::vector<Cut>, 2> cuts;
  int64_t big_endian_saving = 0;
  for (size_t part = 0; part < outline.runs.size(); ++part) {
    cuts[0].push_back(cut_by_evidence(outline.tables[part], 0, outline.counts[part]));
    cuts[1].push_back(
        cut_by_evidence(outline.tables[part], cell::kBigEndian, outline.counts[part]));
    big_endian_saving += cuts[0].back().cost - cuts[1].back().cost;
  }
  const auto propose = [&](auto cut) {
    Buffer cells = outline.cells([&](size_t part) { return with_marks(outline, part, cut(part)); });
    if (std::ranges::count(proposals, cells, &Proposal::cells) == 0)
      proposals.push_back({std::move(cells), outline.usual()});
  };
  const auto has_words = [&](const Run& run) {
    return run.record_bytes % 4 == 0 || (run.count == 1 && outline.runs.size() > 1);
  };
  if (std::ranges::all_of(outline.runs, has_words)) {
    propose([&](size_t part) {
      return cut_into_words(outline.runs[part].record_bytes, outline.counts[part]);
    });
  }
  propose([&](size_t part) { return cuts[big_endian_saving > 0][part].cells; });
}

}  // namespace

std::vector<Proposal> propose_shapes(std::span<const Sample> samples) {
  std::vector<Proposal> proposals;
  for (const Outline& outline : find_outlines(samples)) propose_cuts(outline, proposals);
  return proposals;
}

}  // namespace snaprelay::codec::records
