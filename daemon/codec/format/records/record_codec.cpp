#include "codec/format/records/record_codec.hpp"

#include <numeric>

#include "codec/format/records/frame.hpp"
#include "codec/format/records/recoding.hpp"
#include "schema/serialisation.hpp"

namespace snaprelay::codec::records {
namespace {

using FieldBits = std::vector<std::vector<double>>;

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

FieldBits& open_account(Costs& costs, size_t kind, const Plan& plan) {
  if (costs.field_bits.size() <= kind) costs.field_bits.resize(kind + 1);
  FieldBits& tables = costs.field_bits[kind];
  tables.resize(std::max(tables.size(), plan.tables.size()));
  for (size_t index = 0; index < plan.tables.size(); ++index) {
    tables[index].resize(std::max(tables[index].size(), plan.tables[index].columns.size()));
  }
  return tables;
}

double sum_of(const FieldBits& tables) {
  double sum = 0;
  for (const std::vector<double>& bits : tables)
    sum = std::accumulate(bits.begin(), bits.end(), sum);
  return sum;
}

/// Replaces the views of the tables that the plan recodes with views of recoded copies.
void recode_tables(const Plan& plan, Towards towards, std::vector<Bytes>& tables, Buffer& copies) {
  size_t size_bytes = 0;
  for (size_t index = 0; index < tables.size(); ++index) {
    if (plan.tables[index].is_recoded()) size_bytes += tables[index].size();
  }
  if (copies.size() < size_bytes) copies.resize(size_bytes);
  std::span<uint8_t> room(copies);
  for (size_t index = 0; index < tables.size(); ++index) {
    if (!plan.tables[index].is_recoded()) continue;
    const std::span<uint8_t> copy = room.first(tables[index].size());
    room = room.subspan(copy.size());
    std::ranges::copy(tables[index], copy.begin());
    recode(plan.tables[index], copy, towards);
    tables[index] = copy;
  }
}

}  // namespace

struct RecordCodec::Scratch {
  Layouts layouts;
  FrameCoder frames;
  Buffer layout_bytes;
  std::vector<Bytes> tables;
  Buffer recoded;
  /// The layout of the state that a frame goes on from, if that is not the frame's own.
  LayoutPointer start_layout;
  schema::Tables earlier;
  Buffer earlier_recoded;
  Buffer earlier_histories;
  std::vector<uint64_t> words_out;
  std::vector<uint32_t> words_in;

  /// Codes the frame's kind and layout; the decoder passes no `own`. Null if there is no such
  /// thing.
  template <typename Coder>
  LayoutPointer code_layout_of(Coder& coder, const Basis& basis, const LayoutPointer& own) {
    const std::optional<StateView> last = last_state(basis);
    size_t kind = own ? own->kind_index : 0;
    std::optional<Bytes> usual = last ? std::optional(last->layout) : std::nullopt;
    if (basis.model != nullptr) {
      const std::vector<schema::Kind>& kinds = basis.model->schema().kinds;
      if (kinds.empty()) return nullptr;
      const bool same = kinds.size() > 1 && !basis.reference.empty() &&
                        code_as_before(coder, kind == last->head.kind);
      kind = same ? last->head.kind : coder.uniform(kind, kinds.size());
      if (kinds[kind].direction != basis.direction) return nullptr;
      if (!basis.has_hints) return basis.model->layout(kind);
      if (!last || last->head.kind != kind) usual = Bytes();
    }
    if (usual && code_as_before(coder, own && std::ranges::equal(own->bytes, *usual))) {
      return own ? own : layouts.find(basis.model, kind, *usual);
    }
    if (own) layout_bytes = own->bytes;
    code_layout(coder, layout_bytes);
    LayoutPointer layout = own ? own : layouts.find(basis.model, kind, layout_bytes);
    return layout && (basis.has_hints || layout->is_plain()) ? layout : nullptr;
  }

  /// Goes on from the first of these states that has the layout or, in version 2, one like it.
  bool find_start(const Basis& basis, Bytes states, const Layout& layout, FrameJob& job) {
    for (StateView state; state.load(states);) {
      if (state.head.kind != layout.kind_index) continue;
      if (!std::ranges::equal(state.layout, layout.bytes)) {
        start_layout =
            basis.has_hints ? layouts.find(basis.model, state.head.kind, state.layout) : nullptr;
        if (!start_layout || !start_layout->plan.is_like(layout.plan)) continue;
        job.from_plan = &start_layout->plan;
      }
      job.from = state;
      return true;
    }
    return false;
  }

  /// Leaves the reference's frame in `earlier`, as the layout's tables. False if it has none.
  template <typename Coder>
  bool code_earlier_split(Coder& coder, const Basis& basis, const Layout& layout,
                          Choices* choices) {
    Bytes frame = basis.earlier->get();
    if (!layout.has_cells()) return schema::split_as(kind_of(basis.model, layout), frame, earlier);
    if (!code_as_before(
            coder, choices != nullptr && choices->split_earlier(layout, frame, earlier.records)))
      return false;
    earlier.records.resize(layout.plan.tables.size());
    for (size_t part = 0; part < earlier.records.size(); ++part) {
      const size_t record_bytes = layout.plan.tables[part].record_bytes;
      const size_t count = coder.uniform(earlier.records[part].size() / record_bytes,
                                         frame.size() / record_bytes + 1);
      earlier.records[part] = frame.first(count * record_bytes);
      frame = frame.subspan(count * record_bytes);
    }
    return true;
  }

  template <typename Coder>
  FrameJob code_start(Coder& coder, const Basis& basis, const Layout& layout, Choices* choices) {
    FrameJob job{.plan = layout.plan,
                 .choices = choices,
                 .is_version_1 = !basis.has_hints,
                 .upcoming = basis.upcoming};
    if (!find_start(basis, basis.reference, layout, job)) {
      find_start(basis, basis.prior, layout, job);
      if (basis.earlier != nullptr && code_earlier_split(coder, basis, layout, choices)) {
        recode_tables(layout.plan, Towards::integers, earlier.records, earlier_recoded);
        earlier_histories.clear();
        for (size_t index = 0; index < earlier.records.size(); ++index) {
          const Bytes records = earlier.records[index];
          const HistorySizes sizes{
              static_cast<uint16_t>(records.size() / layout.plan.tables[index].record_bytes)};
          append_items(earlier_histories, &sizes, 1);
          append_items(earlier_histories, records.data(), records.size());
        }
        job.from.histories = earlier_histories;
      }
    }
    job.from.layout = layout.bytes;
    job.from.head.layout_bytes = static_cast<uint16_t>(layout.bytes.size());
    job.from.head.kind = static_cast<uint16_t>(layout.kind_index);
    return job;
  }

  /// Puts `tables` together.
  bool join(const Model* model, const Layout& layout, Buffer& frame) {
    recode_tables(layout.plan, Towards::frame, tables, recoded);
    if (!layout.has_cells()) return schema::join_frame(kind_of(model, layout), tables, frame);
    frame.clear();
    for (const Bytes table : tables) Writer(frame).raw(table);
    return true;
  }
};

RecordCodec::RecordCodec() : scratch_(std::make_unique<Scratch>()) {}
RecordCodec::~RecordCodec() = default;

void RecordCodec::encode(const Basis& basis, const SplitFrame& frame, uint32_t distance,
                         Choices* choices, Buffer& payload, Buffer& state, Costs* costs) {
  Scratch& scratch = *scratch_;
  const Plan& plan = frame.layout->plan;
  Encoder encoder(scratch.words_out);
  const bool is_named = scratch.code_layout_of(encoder, basis, frame.layout) == frame.layout;
  SNAPRELAY_ASSERT(is_named && plan.tables.size() == frame.tables.records.size());
  FrameJob job = scratch.code_start(encoder, basis, *frame.layout, choices);
  job.distance = distance;
  job.limit_bytes = SIZE_MAX;
  if (costs != nullptr) {
    job.field_bits = &open_account(*costs, frame.layout->kind_index, plan);
    costs->structure_bits += sum_of(*job.field_bits);
  }
  scratch.tables = frame.tables.records;
  recode_tables(plan, Towards::integers, scratch.tables, scratch.recoded);
  const bool is_coded = scratch.frames.code(encoder, job, scratch.tables, state);
  SNAPRELAY_ASSERT(is_coded);
  if (costs != nullptr) costs->structure_bits += encoder.bits_spent() - sum_of(*job.field_bits);
  encoder.finish(payload);
}

bool RecordCodec::decode(const Basis& basis, Bytes payload, size_t limit_bytes, Buffer& frame,
                         Buffer& state) {
  Scratch& scratch = *scratch_;
  Decoder decoder(payload, scratch.words_in);
  const LayoutPointer layout = scratch.code_layout_of(decoder, basis, nullptr);
  if (layout == nullptr) return false;
  FrameJob job = scratch.code_start(decoder, basis, *layout, nullptr);
  // The tables of a serialised frame may be larger than the frame.
  job.limit_bytes = kind_of(basis.model, *layout).serialisation != nullptr
                        ? std::min(schema::kMaxTablesBytes,
                                   most_table_bytes(std::min(limit_bytes, kMaxFrameBytes)))
                        : std::min(limit_bytes, kMaxFrameBytes);
  return scratch.frames.code(decoder, job, scratch.tables, state) &&
         scratch.join(basis.model, *layout, frame) && frame.size() <= limit_bytes;
}

LayoutPointer RecordCodec::layout_of(const Model* model, Bytes state) {
  StateView view;
  view.load(state);
  LayoutPointer layout = scratch_->layouts.find(model, view.head.kind, view.layout);
  SNAPRELAY_ASSERT(layout != nullptr);
  return layout;
}

void RecordCodec::recall(const Model* model, Bytes state, Buffer& frame) {
  const LayoutPointer layout = layout_of(model, state);
  StateView view;
  view.load(state);
  scratch_->tables.clear();
  for (const TablePlan& table : layout->plan.tables) {
    History old;
    old.load(table, view.histories);
    scratch_->tables.emplace_back(old.records, size_t{old.sizes.records} * table.record_bytes);
  }
  if (!scratch_->join(model, *layout, frame)) frame.clear();
}

}  // namespace snaprelay::codec::records
