#include "codec/records/layout_choice.hpp"

#include "codec/records/infer.hpp"
#include "codec/records/infer_body.hpp"

namespace snaprelay::codec::records {
namespace {

constexpr uint32_t kLongestReviewWait = 4096;
/// A layout that stops fitting before this age shows that the stream has none.
constexpr uint32_t kLeastLayoutLife = 3;

bool is_review_due(uint32_t age) {
  return age % kLongestReviewWait == 0 || (std::has_single_bit(age) && top_bit(age) % 3 == 0);
}

/// How many records each part had. The frame itself is appended to `frame`, if that is not null.
Counts recall_frame(const Plan& plan, Bytes histories, Buffer* frame) {
  Counts counts = {};
  for (size_t part = 0; part < plan.tables.size() && !histories.empty(); ++part) {
    History old;
    old.load(plan.tables[part], histories);
    counts[part] = old.sizes.records;
    if (frame == nullptr) continue;
    frame->insert(frame->end(), old.records,
                  old.records + counts[part] * plan.tables[part].record_bytes);
  }
  return counts;
}

}  // namespace

bool LayoutChooser::choose(const StateView* last, Bytes frame, Buffer& cells,
                           std::vector<Bytes>& tables) {
  const Layout* layout = last != nullptr ? layouts_.find(last->layout) : nullptr;
  Counts counts = {};
  bool fits = false;
  earlier_.clear();
  if (layout != nullptr) {
    cells = layout->cells;
    counts = recall_frame(layout->plan, last->histories, nullptr);
    fits = layout->split(frame, counts, tables);
    if (fits && (last->histories.empty() || !is_review_due(last->head.age))) return true;
    if (!fits && last->head.age < kLeastLayoutLife && !last->histories.empty()) return false;
    recall_frame(layout->plan, last->histories, &earlier_);
  }
  std::vector<Proposal> proposals = propose_layouts(frame, earlier_);
  if (fits && !has_body(cells)) {
    // Bodies show only once some have tumbled.
    Buffer marked = with_bodies_marked(cells, tables);
    if (marked != cells) proposals.insert(proposals.begin(), {std::move(marked), counts});
  }
  if (fits && proposals.size() == 1 && proposals[0].cells == cells) return true;
  if (fits && (proposals.empty() || (proposals[0].cells == cells && last->head.age > 8)))
    return true;
  if (!fits && proposals.size() == 1) {
    cells = proposals[0].cells;
    layout = layouts_.find(cells);
    return layout != nullptr && layout->split(frame, proposals[0].counts, tables);
  }
  // A change forgets all that was learned, and two frames are thin evidence, so it must win
  // clearly.
  size_t bar = fits ? try_layout(cells, counts, frame) / 8 * 7 : SIZE_MAX;
  for (const Proposal& proposal : proposals) {
    const size_t bits = try_layout(proposal.cells, proposal.counts, frame);
    // A body's model needs more than two frames to show its worth.
    const int favour = fits ? has_body(proposal.cells) - has_body(cells) : 0;
    if (bits == SIZE_MAX || bits - favour * static_cast<int64_t>(bits / 4) >= bar) continue;
    bar = bits / 8 * 7;
    cells = proposal.cells;
    counts = proposal.counts;
    fits = true;
  }
  return fits && layouts_.find(cells)->split(frame, counts, tables);
}

void LayoutChooser::recall(const StateView& state, Buffer& frame) {
  const Layout* layout = layouts_.find(state.layout);
  frame.clear();
  if (layout != nullptr) recall_frame(layout->plan, state.histories, &frame);
}

size_t LayoutChooser::try_layout(Bytes cells, const Counts& counts, Bytes frame) {
  const Layout* layout = layouts_.find(cells);
  if (layout == nullptr) return SIZE_MAX;
  std::vector<Bytes> tables;
  std::vector<uint64_t> words;
  std::array<Buffer, 2> states;
  StateView from;
  const auto code = [&](Buffer& state) {
    Encoder encoder(words);
    frames_.code(encoder, {.plan = layout->plan, .from = from}, tables, state);
    Buffer payload;
    encoder.finish(payload);
    return 8 * payload.size() + 8;
  };
  size_t bits = 0;
  if (!earlier_.empty() && layout->split(earlier_, counts, tables)) {
    bits = code(states[0]) / 16;
    Bytes state = states[0];
    from.load(state);
  }
  return layout->split(frame, counts, tables) ? bits + code(states[1]) : SIZE_MAX;
}

}  // namespace snaprelay::codec::records
