#include "codec/records/layout.hpp"
#include "codec/records/record_codec.hpp"
#include "codec/records/state.hpp"

namespace snaprelay::codec::records {
namespace {

/// Null if the state names no kind of the model or, without one, holds no layout.
const Plan* plan_of_state(const Model* model, const StateView& state, Layouts& layouts) {
  if (model != nullptr) {
    const bool is_kind = state.head.kind < model->schema().kinds.size() && state.layout.empty();
    return is_kind ? &model->plan(state.head.kind) : nullptr;
  }
  const Layout* layout = state.head.kind == 0 ? layouts.find(state.layout) : nullptr;
  return layout != nullptr ? &layout->plan : nullptr;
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
    const Plan* plan = state.load(bytes) ? plan_of_state(model, state, layouts) : nullptr;
    if (plan == nullptr || seen[state.head.kind] || !stats.load(*plan, state.stats)) continue;
    seen[state.head.kind] = true;
    if (prior.size() + sizeof(StateHead) + padded(state.layout.size()) + stats.saved_bytes() >
        limit_bytes)
      continue;
    stats.forget_content();
    state.head.history_bytes = 0;
    append_items(prior, &state.head, 1);
    append_items(prior, state.layout.data(), state.layout.size());
    stats.save(prior);
  }
  return prior;
}

bool is_sound_prior(const Model* model, Bytes prior) {
  Layouts layouts;
  Stats stats;
  std::array<bool, schema::kMaxKinds> seen = {};
  while (!prior.empty()) {
    StateView state;
    const Plan* plan = state.load(prior) ? plan_of_state(model, state, layouts) : nullptr;
    if (plan == nullptr || seen[state.head.kind] || !state.histories.empty() ||
        !state.head.distances.is_sound() || !stats.load(*plan, state.stats) ||
        !state.stats.empty() || !stats.is_sound(*plan)) {
      return false;
    }
    seen[state.head.kind] = true;
  }
  return true;
}

}  // namespace snaprelay::codec::records
