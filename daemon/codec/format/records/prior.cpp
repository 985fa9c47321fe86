#include "codec/format/records/prior.hpp"

#include "codec/format/records/layout.hpp"
#include "codec/format/records/stats_fields.hpp"
#include "codec/format/serial/fields.hpp"

namespace snaprelay::codec::records {
namespace {

/// Null unless the head names a kind of the model or, without one, the cells are a layout. A prior
/// has no hints.
LayoutPointer layout_of_prior(const Model* model, const StateHead& head, Bytes cells) {
  LayoutPointer layout = make_layout(model, head.kind, cells);
  return layout != nullptr && layout->is_plain() ? layout : nullptr;
}

Buffer write_kind_prior(StateHead head, Buffer cells, Stats& stats) {
  Buffer pools;
  auto columns = static_cast<uint32_t>(stats.columns.size());
  auto motions = static_cast<uint32_t>(stats.motions.size());
  serial::FieldWriter{pools}(columns, motions, stats);
  head.history_bytes = 0;
  head.stats_bytes = static_cast<uint32_t>(pools.size());

  Buffer prior;
  serial::FieldWriter out(prior);
  out(head, cells);
  out.align(8);
  out(pools);
  return prior;
}

bool read_stats(serial::FieldReader& in, const Plan& plan, Stats& stats) {
  uint32_t columns = 0;
  uint32_t motions = 0;
  in(columns, motions);
  if (columns > plan.columns || motions > kMaxMotions) return false;
  stats.reset(plan);
  stats.columns.resize(columns);
  stats.motions.resize(motions);
  in(stats);
  return in.ok() && stats.is_sound(plan);
}

}  // namespace

Buffer make_prior(const Model* model, std::span<const Bytes> states, size_t limit_bytes) {
  Buffer prior;

  Stats stats;
  std::array<bool, schema::kMaxKinds> seen = {};
  for (size_t index = states.size(); index-- > 0;) {
    Bytes bytes = states[index];
    StateView state;
    if (!state.load(bytes)) continue;
    const LayoutPointer layout = layout_of_prior(model, state.head, state.layout);
    if (layout == nullptr || seen[state.head.kind] || !stats.load(layout->plan, state.stats))
      continue;
    seen[state.head.kind] = true;
    stats.forget_content();
    const Buffer own =
        write_kind_prior(state.head, Buffer(state.layout.begin(), state.layout.end()), stats);
    if (prior.size() + own.size() <= limit_bytes) Writer(prior).raw(own);
  }
  return prior;
}

std::optional<Buffer> read_prior(const Model* model, Bytes prior) {
  Buffer states;

  Stats stats;
  std::array<bool, schema::kMaxKinds> seen = {};
  for (serial::FieldReader in(prior); in.remaining() != 0;) {
    StateHead head;
    in(head);
    Buffer cells(head.layout_bytes);
    in(cells);
    in.align(8);
    const LayoutPointer layout = in.ok() ? layout_of_prior(model, head, cells) : nullptr;
    const size_t stats_end = in.offset() + head.stats_bytes;
    if (layout == nullptr || seen[head.kind] || head.history_bytes != 0 ||
        !head.distances.is_sound() || !read_stats(in, layout->plan, stats) ||
        in.offset() != stats_end) {
      return std::nullopt;
    }
    seen[head.kind] = true;
    head.stats_bytes = static_cast<uint32_t>(stats.saved_bytes());
    append_items(states, &head, 1);
    append_items(states, cells.data(), cells.size());
    stats.save(states);
  }
  return states;
}

}  // namespace snaprelay::codec::records
