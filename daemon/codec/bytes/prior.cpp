#include "codec/bytes/prior.hpp"

#include "codec/bytes/memory.hpp"

namespace snaprelay::codec::bytewise {
namespace {

/// Makes the first `frame_bytes` of the reference the frame, at rest.
void keep_reference(Memory& memory, size_t frame_bytes) {
  memory.frame_at = memory.reference_at;
  memory.frame_end = memory.frame_at + frame_bytes;
  memory.keeps_reference = false;
  std::fill_n(&memory.velocities[memory.frame_at], frame_bytes, 0);
}

/// Of the two tallies whose hashes now meet, the better taught one stays.
void halve_table(Memory& memory) {
  for (size_t i = 0; i < memory.table.size() / 2; ++i) {
    memory.table[i] = std::max(memory.table[2 * i], memory.table[2 * i + 1]);
  }
  memory.table.resize(size_t{1} << --memory.table_bits);
}

Buffer saved(const Memory& memory) {
  Buffer state;
  memory.save(state);
  return state;
}

}  // namespace

Buffer make_prior(Bytes state, size_t limit_bytes) {
  Memory learned;
  if (!learned.load(state)) return {};
  Memory blank;
  blank.reset();
  blank.statistics = learned.statistics;
  const Buffer prior = saved(blank);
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
  while (saved(memory).size() > limit_bytes) {
    if (memory.table_bits == kLeastTableBits) return make_prior(state, limit_bytes);
    halve_table(memory);
  }
  return saved(memory);
}

bool is_sound_prior(Bytes prior) { return Memory().load(prior); }

}  // namespace snaprelay::codec::bytewise
