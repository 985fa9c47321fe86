#include "codec/encoder/findings.hpp"

#include "codec/encoder/records/describe.hpp"
#include "codec/format/records/history.hpp"
#include "codec/format/records/state.hpp"
#include "schema/recognise/recognise.hpp"

namespace snaprelay::codec {
namespace {

constexpr size_t kMostShapes = 256;
constexpr size_t kMostExamples = 6;
constexpr size_t kMostFindings = 8;
/// A layout with fewer frames than this part of the most used one's was a false start.
constexpr uint64_t kFalseStartRatio = 8;

}  // namespace

void Findings::note(uint8_t lane, const State& state) {
  if (method_of(state) != Method::inferred) return;
  Bytes body = body_of(state);
  records::StateView view;
  view.load(body);
  const records::LayoutPointer layout = layouts_.find(nullptr, 0, view.layout);
  const Buffer shape(layout->shape().begin(), layout->shape().end());
  if (seen_.size() == kMostShapes && !seen_.contains(shape)) return;
  Seen& seen = seen_[shape];
  ++seen.frames;
  latest_[lane] = &seen;
  seen.layout = layout;
  std::vector<Buffer> tables;
  std::vector<size_t> lengths;
  for (const records::TablePlan& table : layout->plan.tables) {
    records::History history;
    history.load(table, view.histories);
    tables.emplace_back(history.records,
                        history.records + size_t{history.sizes.records} * table.record_bytes);
    lengths.push_back(history.sizes.records);
  }
  if (records::uncounted_arrays(*layout) < 2) lengths.clear();
  if (seen.examples.size() == kMostExamples && !seen.examples.contains(lengths)) return;
  std::vector<Buffer>& example = seen.examples[lengths];
  example.resize(tables.size());
  // An array that is empty just now would tell nothing of its fields.
  for (size_t index = 0; index < tables.size(); ++index) {
    if (!tables[index].empty() || layout->plan.tables[index].nested)
      example[index] = std::move(tables[index]);
  }
}

std::vector<Finding> Findings::summary(Direction direction) const {
  std::vector<Finding> all;
  uint64_t latest_frames = 0;
  for (const Seen* seen : latest_)
    latest_frames = std::max(latest_frames, seen != nullptr ? seen->frames : 0);
  for (const auto& [shape, seen] : seen_) {
    if (std::ranges::count(latest_, &seen) == 0 && seen.frames < latest_frames * kFalseStartRatio)
      continue;
    Finding& finding =
        all.emplace_back(Finding{std::string(schema::format_name(seen.layout->kind)), seen.frames});
    for (const auto& [lengths, example] : seen.examples) {
      const std::vector<Bytes> tables(example.begin(), example.end());
      finding.kinds.push_back(records::describe_kind(*seen.layout, tables));
      finding.kinds.back().direction = direction;
      finding.parts = records::describe_in_words(*seen.layout, finding.kinds.back(), tables);
    }
  }
  std::ranges::stable_sort(all, std::greater(), &Finding::frames);
  while (all.size() > kMostFindings ||
         (!all.empty() && all.back().frames * kFalseStartRatio < all[0].frames))
    all.pop_back();
  return all;
}

}  // namespace snaprelay::codec
