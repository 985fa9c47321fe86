#include "codec/encoder/records/layout_choice.hpp"

#include "base/hash.hpp"
#include "codec/encoder/records/infer_body.hpp"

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

bool LayoutChooser::choose(const Basis& basis, Bytes frame, bool is_trial, SplitFrame& out) {
  Buffer& cells = out.layout;
  std::vector<Bytes>& tables = out.tables.records;
  out.tables.kind = 0;
  Bytes start = basis.reference.empty() ? basis.prior : basis.reference;
  StateView view;
  const StateView* last = view.load(start) ? &view : nullptr;
  trials_.earn(frame.size());
  const Layout* layout = last != nullptr ? layouts_.find(last->layout) : nullptr;
  Proposal current;
  earlier_.clear();
  if (layout != nullptr) {
    cells = layout->cells;
    const Counts counts = recall_frame(layout->plan, last->histories, nullptr);
    const bool fits = split_by_layout(*layout, frame, counts, tables);
    if (fits && (last->histories.empty() || !is_review_due(last->head.age))) return true;
    if (!fits && last->head.age < kLeastLayoutLife && !last->histories.empty()) return false;
    recall_frame(layout->plan, last->histories, &earlier_);
    if (fits) current = {cells, counts};
  }
  const uint32_t age = current.cells.empty() ? 0 : last->head.age;
  const TrialCache<Proposal>::Case asked{hash_bytes(current.cells), age, frame.size()};
  if (const Proposal* cached = is_trial ? nullptr : trials_.find(asked)) {
    if (cached->cells == current.cells) return !current.cells.empty();
    cells = cached->cells;
    if (split(*cached, frame, tables)) return true;
    cells = current.cells;
    if (split(current, frame, tables)) return true;
  }
  const Proposal choice = search(std::move(current), age, frame, tables);
  trials_.record(asked, choice);
  cells = choice.cells;
  return split(choice, frame, tables);
}

bool LayoutChooser::split(const Proposal& choice, Bytes frame, std::vector<Bytes>& tables) {
  const Layout* layout = choice.cells.empty() ? nullptr : layouts_.find(choice.cells);
  return layout != nullptr && split_by_layout(*layout, frame, choice.counts, tables);
}

Proposal LayoutChooser::search(Proposal current, uint32_t age, Bytes frame,
                               std::span<const Bytes> tables) {
  std::vector<Proposal> proposals = propose_layouts(frame, earlier_);
  if (current.cells.empty()) {
    if (proposals.size() == 1) return proposals[0];
  } else {
    // Bodies show only once some have tumbled.
    Buffer marked =
        has_body(current.cells) ? current.cells : with_bodies_marked(current.cells, tables);
    if (marked != current.cells)
      proposals.insert(proposals.begin(), {std::move(marked), current.counts});
    if (proposals.empty() ||
        (proposals[0].cells == current.cells && (proposals.size() == 1 || age > 8))) {
      return current;
    }
  }
  // A change forgets all that was learned, and two frames are thin evidence, so it must win
  // clearly.
  size_t bar =
      current.cells.empty() ? SIZE_MAX : try_layout(current.cells, current.counts, frame) / 8 * 7;
  for (Proposal& proposal : proposals) {
    const size_t bits = try_layout(proposal.cells, proposal.counts, frame);
    // A body's model needs more than two frames to show its worth.
    const int favour =
        current.cells.empty() ? 0 : has_body(proposal.cells) - has_body(current.cells);
    if (bits == SIZE_MAX || bits - favour * static_cast<int64_t>(bits / 4) >= bar) continue;
    bar = bits / 8 * 7;
    current = std::move(proposal);
  }
  return current;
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
  if (!earlier_.empty() && split_by_layout(*layout, earlier_, counts, tables)) {
    bits = code(states[0]) / 16;
    Bytes state = states[0];
    from.load(state);
  }
  return split_by_layout(*layout, frame, counts, tables) ? bits + code(states[1]) : SIZE_MAX;
}

}  // namespace snaprelay::codec::records
