#include "codec/records/record_codec.hpp"

#include <numeric>

#include "codec/records/infer.hpp"
#include "codec/records/state.hpp"
#include "codec/records/table.hpp"

namespace snaprelay::codec::records {
namespace {

/// Greater distances are coded as this one.
constexpr uint32_t kMaxDistance = 4096;

/// Whether a frame is of the kind or layout that the reference had. Nothing learns this chance,
/// since the statistics depend on the answer.
template <typename Coder>
bool code_as_before(Coder& coder, bool same) {
  Bit likely{0xfe00};
  return coder.bit(likely, same);
}

/// The reference or, failing that, the start of the prior.
std::optional<StateView> last_state(const Basis& basis) {
  Bytes bytes = basis.reference.empty() ? basis.prior : basis.reference;
  StateView state;
  return state.load(bytes) ? std::optional(state) : std::nullopt;
}

/// What the statistics start from: the reference if it has this kind and layout, or else the prior.
StateView find_start(const Basis& basis, size_t kind, Bytes layout) {
  for (Bytes bytes : {basis.reference, basis.prior}) {
    for (StateView state; state.load(bytes);) {
      if (state.head.kind == kind && std::ranges::equal(state.layout, layout)) return state;
    }
  }
  return {.head = {.layout_bytes = static_cast<uint16_t>(layout.size()),
                   .kind = static_cast<uint16_t>(kind)},
          .layout = layout};
}

double sum_of(const std::vector<std::vector<double>>& tables) {
  double sum = 0;
  for (const std::vector<double>& bits : tables)
    sum = std::accumulate(bits.begin(), bits.end(), sum);
  return sum;
}

}  // namespace

Model::Model(const Schema& schema) : schema_(schema) {
  for (const Kind& kind : schema.kinds) plans_.push_back(make_plan(kind, false));
}

Model::~Model() = default;

const Plan& Model::plan(size_t kind) const { return plans_[kind]; }

struct RecordCodec::Scratch {
  Tables tables;
  Layouts layouts;
  Buffer cells;
  Buffer earlier;
  Stats stats;
  TableScratch table;
  std::vector<uint32_t> words;

  /// Leaves the frame's layout in `cells` and its parts in `tables`.
  const Layout* choose_layout(const Basis& basis, Bytes frame);

  /// Which kind or layout the frame has; the encoder has put it in `tables` or `cells`.
  template <typename Coder>
  const Plan* code_plan(Coder& coder, const Basis& basis) {
    const std::optional<StateView> last = last_state(basis);
    if (basis.model == nullptr) {
      tables.kind = 0;
      if (last && code_as_before(coder, std::ranges::equal(cells, last->layout))) {
        cells.assign(last->layout.begin(), last->layout.end());
      } else if (!code_layout(coder, cells)) {
        return nullptr;
      }
      const Layout* layout = layouts.find(cells);
      return layout != nullptr ? &layout->plan : nullptr;
    }
    cells.clear();
    const std::vector<Kind>& kinds = basis.model->schema().kinds;
    if (kinds.empty()) return nullptr;
    const bool same = kinds.size() > 1 && !basis.reference.empty() &&
                      code_as_before(coder, tables.kind == last->head.kind);
    tables.kind = same ? last->head.kind : coder.uniform(tables.kind, kinds.size());
    return kinds[tables.kind].direction == basis.direction ? &basis.model->plan(tables.kind)
                                                           : nullptr;
  }

  /// Appends the next state. The decoder is left with views of its records in `tables`.
  template <typename Coder>
  bool code_frame(Coder& coder, const Basis& basis, const Plan& plan, uint32_t distance,
                  size_t limit_bytes, Buffer& state, std::vector<std::vector<double>>* field_bits) {
    StateView from = find_start(basis, tables.kind, cells);
    StateHead head = from.head;
    if (!stats.load(plan, from.stats)) stats.reset(plan);
    stats.grant_motions(plan, head.age++);
    distance = code_distance(coder, head.distances, distance);
    const size_t start = state.size();
    state.resize(start + sizeof head);
    append_items(state, cells.data(), cells.size());
    const size_t histories_at = state.size();
    std::array<std::pair<size_t, size_t>, kMaxTablesPerKind> places;
    tables.records.resize(plan.tables.size());
    for (size_t index = 0; index < plan.tables.size(); ++index) {
      const TablePlan& own = plan.tables[index];
      History old;
      if (!from.histories.empty()) old.load(own, from.histories);
      TableStats& table_stats = stats.tables[index];
      const TableContext context{
          .plan = own,
          .stats = stats,
          .table = table_stats,
          .shape = {own.columns.size(), table_stats.motions},
          .duration = 16 * distance,
          .field_bits = field_bits != nullptr ? &(*field_bits)[index] : nullptr};
      places[index].first = state.size() + sizeof(HistorySizes);
      if (!TableCoder<Coder>(coder, context, old, table)
               .code(tables.records[index], distance, limit_bytes, state))
        return false;
      places[index].second = table.roster.count * own.record_bytes;
      limit_bytes -= places[index].second;
    }
    head.history_bytes = static_cast<uint32_t>(state.size() - histories_at);
    head.stats_bytes = static_cast<uint32_t>(stats.saved_bytes());
    // Growing to the exact size keeps a session's memory near what its states hold.
    if (state.capacity() < state.size() + head.stats_bytes)
      state.reserve((state.size() + head.stats_bytes) * 17 / 16);
    stats.save(state);
    std::memcpy(&state[start], &head, sizeof head);
    for (size_t index = 0; index < plan.tables.size(); ++index) {
      tables.records[index] = Bytes(state).subspan(places[index].first, places[index].second);
    }
    return true;
  }

  template <typename Coder>
  static uint32_t code_distance(Coder& coder, Distribution& model, uint32_t distance) {
    distance = std::clamp(distance, 1U, kMaxDistance);
    const uint32_t small = coder.symbol(model, std::min(distance - 1, 15U)) + 1;
    return small < 16 ? small : 16 + coder.uniform(distance - 16, kMaxDistance - 15);
  }
};

const Layout* RecordCodec::Scratch::choose_layout(const Basis& basis, Bytes frame) {
  const std::optional<StateView> last = last_state(basis);
  const Layout* layout = last ? layouts.find(last->layout) : nullptr;
  earlier.clear();
  if (layout != nullptr) {
    cells = layout->cells;
    const bool fits = layout->split(frame, tables.records);
    const bool is_due = !basis.reference.empty() && last->head.age >= 16 &&
                        std::has_single_bit(last->head.age) && 1;
    if (fits && !is_due) return layout;
    Bytes histories = last->histories;
    for (size_t index = 0; index < layout->plan.tables.size() && !histories.empty(); ++index) {
      History old;
      const TablePlan& plan = layout->plan.tables[index];
      old.load(plan, histories);
      earlier.insert(earlier.end(), old.records,
                     old.records + size_t{old.sizes.records} * plan.record_bytes);
    }
    if (!infer_layout(frame, earlier, cells)) return fits ? layout : nullptr;
  } else if (!infer_layout(frame, {}, cells)) {
    return nullptr;
  }
  layout = layouts.find(cells);
  return layout != nullptr && layout->split(frame, tables.records) ? layout : nullptr;
}

RecordCodec::RecordCodec() : scratch_(std::make_unique<Scratch>()) {}
RecordCodec::~RecordCodec() = default;

bool RecordCodec::encode(const Basis& basis, Bytes frame, uint32_t distance, Buffer& payload,
                         Buffer& state, Costs* costs) {
  Scratch& scratch = *scratch_;
  if (frame.size() > kMaxFrameBytes) return false;
  const bool fits = basis.model != nullptr
                        ? split_frame(basis.model->schema(), basis.direction, frame, scratch.tables)
                        : scratch.choose_layout(basis, frame) != nullptr;
  if (!fits) return false;
  Encoder encoder(scratch.words);
  const Plan& plan = *scratch.code_plan(encoder, basis);
  std::vector<std::vector<double>>* field_bits = nullptr;
  if (costs != nullptr) {
    if (costs->field_bits.size() <= scratch.tables.kind)
      costs->field_bits.resize(scratch.tables.kind + 1);
    field_bits = &costs->field_bits[scratch.tables.kind];
    field_bits->resize(std::max(field_bits->size(), plan.tables.size()));
    for (size_t index = 0; index < plan.tables.size(); ++index) {
      std::vector<double>& bits = (*field_bits)[index];
      bits.resize(std::max(bits.size(), plan.tables[index].columns.size()));
    }
    costs->structure_bits += sum_of(*field_bits);
  }
  scratch.code_frame(encoder, basis, plan, distance, kMaxFrameBytes, state, field_bits);
  if (costs != nullptr) costs->structure_bits += encoder.bits_spent() - sum_of(*field_bits);
  encoder.finish(payload);
  return true;
}

bool RecordCodec::decode(const Basis& basis, Bytes payload, size_t limit_bytes, Buffer& frame,
                         Buffer& state) {
  Scratch& scratch = *scratch_;
  Decoder decoder(payload);
  const Plan* plan = scratch.code_plan(decoder, basis);
  if (plan == nullptr ||
      !scratch.code_frame(decoder, basis, *plan, 1, std::min(limit_bytes, kMaxFrameBytes), state,
                          nullptr)) {
    return false;
  }
  const std::vector<Bytes>& records = scratch.tables.records;
  if (basis.model != nullptr)
    return join_frame(basis.model->schema().kinds[scratch.tables.kind], records, frame);
  frame.clear();
  for (const Bytes table : records) frame.insert(frame.end(), table.begin(), table.end());
  return true;
}

}  // namespace snaprelay::codec::records
