#include "codec/format/bytes/prior.hpp"

#include <cstring>

#include "codec/format/bytes/memory.hpp"
#include "codec/format/serial/fields.hpp"

namespace snaprelay::codec::bytewise {

// The order of the statistics in a profile.
void fields(auto& archive, Counter& counter) { archive(counter.bits); }
void fields(auto& archive, Weights& weights) { archive(weights.values); }
void fields(auto& archive, NumberModel& model) { archive(model.longer, model.top_bits); }

void fields(auto& archive, StateHead& head) {
  archive(head.frame_bytes, head.mean_misses, head.history_bytes, head.distance, head.table_bits);
}

void fields(auto& archive, Statistics& all) {
  archive(all.nearness, all.same_distance, all.same_size, all.larger, all.jump_returns,
          all.jump_aligns_ends, all.distance, all.jump_goes_forward, all.size_change,
          all.jump_length, all.run_break, all.match_length, all.run_holds, all.jumps,
          all.hit_by_note, all.hit_by_outcomes, all.number_bits, all.stream_bits, all.run_weights,
          all.hit_weights_by_spread, all.hit_weights_by_outcomes, all.number_weights_by_spread,
          all.number_weights_by_place, all.stream_weights_by_outcomes, all.stream_weights_by_place);
}

namespace {

/// A state's parts. The table and the window are plain bytes, in a profile too.
struct PriorParts {
  StateHead head{};
  Statistics statistics;
  Buffer rest;
};

/// Makes the first `frame_bytes` of the reference the frame, at rest.
void keep_reference(Memory& memory, size_t frame_bytes) {
  memory.frame_at = memory.reference_at;
  memory.frame_end = memory.frame_at + frame_bytes;
  memory.keeps_reference = false;
  std::fill_n(&memory.velocities[memory.frame_at], frame_bytes, 0);
}

/// Of the two histories whose hashes now meet, the better taught one stays.
void halve_table(Memory& memory) {
  for (size_t i = 0; i < memory.table.size() / 2; ++i) {
    memory.table[i] = std::max(memory.table[2 * i], memory.table[2 * i + 1]);
  }
  memory.table.resize(size_t{1} << --memory.table_bits);
}

Buffer as_prior(const Memory& memory) {
  Buffer state;
  memory.save(state);
  PriorParts parts{.statistics = memory.statistics};
  std::memcpy(&parts.head, state.data(), sizeof parts.head);
  parts.rest.assign(state.begin() + sizeof parts.head + sizeof parts.statistics, state.end());
  Buffer prior;
  serial::FieldWriter{prior}(parts.head, parts.statistics, parts.rest);
  return prior;
}

}  // namespace

Buffer make_prior(Bytes state, size_t limit_bytes) {
  Memory learned;
  if (!learned.load(state)) return {};
  Memory blank;
  blank.reset();
  blank.statistics = learned.statistics;
  const Buffer prior = as_prior(blank);
  return prior.size() <= limit_bytes ? prior : Buffer();
}

Buffer make_content_prior(Bytes state, size_t limit_bytes) {
  Memory memory;
  if (!memory.load(state)) return {};
  const size_t frame_bytes = memory.frame_at - memory.reference_at;
  memory.mean_misses = 0;
  // How a first frame differs from this one is no velocity, and this scales it to nothing.
  memory.distance = kMaxDistance;
  keep_reference(memory, std::min(frame_bytes, limit_bytes / 6));
  while (as_prior(memory).size() > limit_bytes) {
    if (memory.table_bits == kLeastTableBits) return make_prior(state, limit_bytes);
    halve_table(memory);
  }
  return as_prior(memory);
}

std::optional<Buffer> read_prior(Bytes prior) {
  PriorParts parts;
  serial::FieldReader in(prior);
  in(parts.head, parts.statistics);
  Buffer state(sizeof parts.head + sizeof parts.statistics);
  std::memcpy(state.data(), &parts.head, sizeof parts.head);
  std::memcpy(&state[sizeof parts.head], &parts.statistics, sizeof parts.statistics);
  Writer(state).raw(prior.subspan(in.offset()));
  return in.ok() && Memory().load(state) ? std::optional(std::move(state)) : std::nullopt;
}

}  // namespace snaprelay::codec::bytewise
