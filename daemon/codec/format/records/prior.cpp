#include "codec/format/records/prior.hpp"

#include "codec/format/records/layout.hpp"
#include "codec/format/records/stats_fields.hpp"
#include "codec/format/serial/fields.hpp"

namespace snaprelay::codec::records {
namespace {

/// Null if the head names no kind of the model or, without one, the cells are no layout.
const Plan* plan_of_prior(const Model* model, const StateHead& head, Bytes cells,
                          Layouts& layouts) {
  if (model != nullptr) {
    const bool is_kind = head.kind < model->schema().kinds.size() && cells.empty();
    return is_kind ? &model->plan(head.kind) : nullptr;
  }
  const Layout* layout = head.kind == 0 ? layouts.find(cells) : nullptr;
  return layout != nullptr ? &layout->plan : nullptr;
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
  Layouts layouts;
  Stats stats;
  std::array<bool, schema::kMaxKinds> seen = {};
  for (size_t index = states.size(); index-- > 0;) {
    Bytes bytes = states[index];
    StateView state;
    if (!state.load(bytes)) continue;
    const Plan* plan = plan_of_prior(model, state.head, state.layout, layouts);
    if (plan == nullptr || seen[state.head.kind] || !stats.load(*plan, state.stats)) continue;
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
  Layouts layouts;
  Stats stats;
  std::array<bool, schema::kMaxKinds> seen = {};
  for (serial::FieldReader in(prior); in.remaining() != 0;) {
    StateHead head;
    in(head);
    Buffer cells(head.layout_bytes);
    in(cells);
    in.align(8);
    const Plan* plan = in.ok() ? plan_of_prior(model, head, cells, layouts) : nullptr;
    const size_t stats_end = in.offset() + head.stats_bytes;
    if (plan == nullptr || seen[head.kind] || head.history_bytes != 0 ||
        !head.distances.is_sound() || !read_stats(in, *plan, stats) || in.offset() != stats_end) {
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
