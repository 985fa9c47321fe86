#include "codec/format/records/record_codec.hpp"

#include <numeric>

#include "codec/format/records/frame.hpp"
#include "codec/format/records/layout.hpp"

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

/// What a frame goes on from: the reference if it has this kind and layout, or else the prior.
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

}  // namespace

Model::Model(const schema::Schema& schema) : schema_(schema) {
  for (const schema::Kind& kind : schema.kinds) plans_.push_back(make_plan(kind, false));
}

Model::~Model() = default;

const Plan& Model::plan(size_t kind) const { return plans_[kind]; }

struct RecordCodec::Scratch {
  /// The frame's kind and records, and its layout if it has no schema.
  schema::Tables tables;
  Buffer cells;
  Layouts layouts;
  FrameCoder frames;
  std::vector<uint64_t> words_out;
  std::vector<uint32_t> words_in;

  /// Codes the frame's kind or layout. Null if there is no such thing.
  template <typename Coder>
  const Plan* code_plan(Coder& coder, const Basis& basis) {
    const std::optional<StateView> last = last_state(basis);
    if (basis.model == nullptr) {
      tables.kind = 0;
      if (last && code_as_before(coder, std::ranges::equal(cells, last->layout))) {
        cells.assign(last->layout.begin(), last->layout.end());
      } else {
        code_layout(coder, cells);
      }
      const Layout* layout = layouts.find(cells);
      return layout != nullptr ? &layout->plan : nullptr;
    }
    cells.clear();
    const std::vector<schema::Kind>& kinds = basis.model->schema().kinds;
    if (kinds.empty()) return nullptr;
    const bool same = kinds.size() > 1 && !basis.reference.empty() &&
                      code_as_before(coder, tables.kind == last->head.kind);
    tables.kind = same ? last->head.kind : coder.uniform(tables.kind, kinds.size());
    return kinds[tables.kind].direction == basis.direction ? &basis.model->plan(tables.kind)
                                                           : nullptr;
  }
};

RecordCodec::RecordCodec() : scratch_(std::make_unique<Scratch>()) {}
RecordCodec::~RecordCodec() = default;

void RecordCodec::encode(const Basis& basis, const SplitFrame& frame, uint32_t distance,
                         Buffer& payload, Buffer& state, Costs* costs) {
  Scratch& scratch = *scratch_;
  scratch.tables.kind = frame.tables.kind;
  scratch.tables.records = frame.tables.records;
  scratch.cells = frame.layout;
  Encoder encoder(scratch.words_out);
  const Plan* chosen = scratch.code_plan(encoder, basis);
  SNAPRELAY_ASSERT(chosen != nullptr && chosen->tables.size() == frame.tables.records.size());
  const Plan& plan = *chosen;
  FrameJob job{plan, find_start(basis, scratch.tables.kind, scratch.cells), distance};
  if (costs != nullptr) {
    job.field_bits = &open_account(*costs, scratch.tables.kind, plan);
    costs->structure_bits += sum_of(*job.field_bits);
  }
  scratch.frames.code(encoder, job, scratch.tables.records, state);
  if (costs != nullptr) costs->structure_bits += encoder.bits_spent() - sum_of(*job.field_bits);
  encoder.finish(payload);
}

void RecordCodec::recall(Bytes state, Buffer& frame) {
  StateView view;
  view.load(state);
  const Layout* layout = scratch_->layouts.find(view.layout);
  SNAPRELAY_ASSERT(layout != nullptr);
  frame.clear();
  for (const TablePlan& table : layout->plan.tables) {
    History old;
    old.load(table, view.histories);
    Writer(frame).raw({old.records, size_t{old.sizes.records} * table.record_bytes});
  }
}

bool RecordCodec::decode(const Basis& basis, Bytes payload, size_t limit_bytes, Buffer& frame,
                         Buffer& state) {
  Scratch& scratch = *scratch_;
  Decoder decoder(payload, scratch.words_in);
  const Plan* plan = scratch.code_plan(decoder, basis);
  if (plan == nullptr) return false;
  const size_t kind = scratch.tables.kind;
  const FrameJob job{.plan = *plan,
                     .from = find_start(basis, kind, scratch.cells),
                     .limit_bytes = std::min(limit_bytes, kMaxFrameBytes)};
  std::vector<Bytes>& tables = scratch.tables.records;
  if (!scratch.frames.code(decoder, job, tables, state)) return false;
  if (basis.model != nullptr)
    return schema::join_frame(basis.model->schema().kinds[kind], tables, frame);
  frame.clear();
  for (const Bytes table : tables) frame.insert(frame.end(), table.begin(), table.end());
  return true;
}

}  // namespace snaprelay::codec::records
