#include "codec/format/records/frame.hpp"

#include "codec/format/records/columnwise.hpp"
#include "codec/format/records/table.hpp"

namespace snaprelay::codec::records {
namespace {

template <typename Coder>
uint32_t code_distance(Coder& coder, Distribution& model, uint32_t distance) {
  distance = std::clamp(distance, 1U, kMaxDistance);
  const uint32_t small = coder.symbol(model, std::min(distance - 1, 15U)) + 1;
  return small < 16 ? small : 16 + coder.uniform(distance - 16, kMaxDistance - 15);
}

template <typename Coder>
bool code_columnwise(Coder& coder, bool goes_columnwise) {
  Bit unlikely{0x1000};
  return coder.bit(unlikely, goes_columnwise);
}

}  // namespace

template <typename Coder>
bool FrameCoder::code(Coder& coder, FrameJob job, std::vector<Bytes>& tables, Buffer& state) {
  const Plan& plan = job.plan;
  StateHead head = job.from.head;
  if (!stats_.load(job.from_plan != nullptr ? *job.from_plan : plan, job.from.stats))
    stats_.reset(plan);
  if (job.from_plan != nullptr) stats_.reset_hinted(plan);
  stats_.grant_motions(plan, head.age++);
  SNAPRELAY_ASSERT(state.size() % 8 == 0 && plan.tables.size() <= schema::kMaxTablesPerKind);
  const uint32_t distance = code_distance(coder, head.distances, job.distance);
  const size_t start = state.size();
  prefetcher_.start(job.upcoming, {state.data(), state.capacity()});
  state.resize(start + sizeof head);
  append_items(state, job.from.layout.data(), job.from.layout.size());
  const size_t histories_at = state.size();
  std::array<std::pair<size_t, size_t>, schema::kMaxTablesPerKind> places;
  // A decoder's still point into the state of an earlier frame, which may be gone.
  if constexpr (!Coder::kEncodes) tables.clear();
  tables.resize(plan.tables.size());
  for (size_t index = 0; index < tables.size(); ++index) {
    const TablePlan& own = plan.tables[index];
    History old;
    if (!job.from.histories.empty()) old.load(own, job.from.histories);
    const TableContext context{
        .plan = own,
        .stats = stats_,
        .table = stats_.tables[index],
        .shape = {own, stats_.tables[index].motions},
        .duration = 16 * std::min(distance * own.hints.ticks_per_frame, kMaxTicks),
        .hinted = own.hinted_index != kNone ? &stats_.hinted[own.hinted_index] : nullptr,
        .choices = job.choices,
        .searches = job.is_version_1 ? Searches{} : kShortSearches,
        .prefetcher = prefetcher_,
        .field_bits = job.field_bits != nullptr ? &(*job.field_bits)[index] : nullptr};
    const size_t table_at = state.size();
    const bool is_open = !job.is_version_1 && old.records == nullptr && may_go_columnwise(own);
    const bool is_coded =
        is_open && code_columnwise(
                       coder, tables[index].size() >= kLeastColumnwiseRecords * own.record_bytes)
            ? ColumnwiseCoder<Coder>(coder, context, scratch_.outcomes)
                  .code(tables[index], job.limit_bytes, state)
            : TableCoder<Coder>(coder, context, old, scratch_)
                  .code(tables[index], distance, job.limit_bytes, state);
    if (!is_coded) return false;
    places[index] = {table_at + sizeof(HistorySizes),
                     size_t{load_as<HistorySizes>(&state[table_at]).records} * own.record_bytes};
    job.limit_bytes -= places[index].second;
  }
  head.history_bytes = static_cast<uint32_t>(state.size() - histories_at);
  head.stats_bytes = static_cast<uint32_t>(stats_.saved_bytes());
  // A vector left to itself would double, and a session holds several states.
  const size_t size_bytes = state.size() + head.stats_bytes;
  if (state.capacity() < size_bytes) state.reserve(size_bytes + size_bytes / 16);
  stats_.save(state);
  std::memcpy(&state[start], &head, sizeof head);
  for (size_t index = 0; index < tables.size() && !Coder::kEncodes; ++index) {
    tables[index] = Bytes(state).subspan(places[index].first, places[index].second);
  }
  return true;
}

template bool FrameCoder::code(Encoder&, FrameJob, std::vector<Bytes>&, Buffer&);
template bool FrameCoder::code(Decoder&, FrameJob, std::vector<Bytes>&, Buffer&);

}  // namespace snaprelay::codec::records
