#include "codec/format/bytes/memory.hpp"

#include <cstring>
#include <type_traits>

namespace snaprelay::codec::bytewise {
namespace {

// States are copied as they lie in memory.
static_assert(std::endian::native == std::endian::little);
static_assert(std::has_unique_object_representations_v<StateHead>);
static_assert(std::has_unique_object_representations_v<Statistics>);

template <typename T>
Bytes view_of(const T* items, size_t count) {
  return {reinterpret_cast<const uint8_t*>(items), count * sizeof(T)};
}

void copy_into(void* to, Bytes from) {
  if (!from.empty()) std::memcpy(to, from.data(), from.size());
}

void grow_planes(Memory& memory, size_t end) {
  if (memory.window.size() >= end + Memory::kPaddingBytes) return;
  for (Buffer* plane : {&memory.window, &memory.notes, &memory.velocities}) {
    plane->resize(end + Memory::kPaddingBytes);
  }
}

/// Doubling copies each history to both slots that its hashes now reach, so nothing is forgotten.
void grow_table(Memory& memory) {
  const uint32_t misses = memory.mean_misses / 16;
  while (memory.table_bits < kMostTableBits && misses * 384 > 1U << memory.table_bits) {
    memory.table.resize(size_t{2} << memory.table_bits++);
    for (size_t i = memory.table.size() - 1; i > 0; --i) memory.table[i] = memory.table[i / 2];
  }
}

}  // namespace

void Memory::reset() {
  statistics = {};
  table_bits = kLeastTableBits;
  table.assign(size_t{1} << table_bits, {});
  distance = 1;
  mean_misses = 0;
  reference_at = frame_at = frame_end = 1;
  grow_planes(*this, frame_at);
}

bool Memory::load(Bytes state) {
  Reader in(state);
  StateHead head{};
  copy_into(&head, in.raw(sizeof head));
  if (head.table_bits < kLeastTableBits || head.table_bits > kMostTableBits || head.distance == 0 ||
      in.remaining() != sizeof statistics + (sizeof(BitHistory) << head.table_bits) +
                            head.history_bytes + size_t{3} * head.frame_bytes) {
    reset();
    return false;
  }
  table_bits = head.table_bits;
  distance = head.distance;
  mean_misses = head.mean_misses;
  reference_at = size_t{1} + head.history_bytes;
  frame_at = frame_end = reference_at + head.frame_bytes;

  table.resize(size_t{1} << table_bits);
  grow_planes(*this, frame_at);
  copy_into(&statistics, in.raw(sizeof statistics));
  copy_into(table.data(), in.raw(sizeof(BitHistory) << table_bits));
  copy_into(&window[1], in.raw(frame_at - 1));
  std::memset(notes.data(), 0, reference_at);
  copy_into(&notes[reference_at], in.raw(head.frame_bytes));
  copy_into(&velocities[reference_at], in.raw(head.frame_bytes));
  return true;
}

void Memory::open_frame(size_t size_bytes) {
  frame_end = frame_at + size_bytes;
  grow_table(*this);
  grow_planes(*this, frame_end);
  // Only bytes that change write these.
  std::memset(&notes[frame_at], 0, size_bytes);
  std::memset(&velocities[frame_at], 0, size_bytes);
  // What an earlier frame left here must not sway the encoder's choices.
  std::memset(&window[frame_end], 0, kPaddingBytes);
}

void Memory::save(Buffer& state) const {
  const size_t history_end = keeps_reference ? frame_at : reference_at;
  const size_t history_bytes = std::min({history_end - 1, kHistoryBytes, table.size() / 2});
  const size_t frame_bytes = frame_end - frame_at;
  const StateHead head{static_cast<uint32_t>(frame_bytes), static_cast<uint16_t>(mean_misses),
                       static_cast<uint16_t>(history_bytes), static_cast<uint16_t>(distance),
                       static_cast<uint16_t>(table_bits)};
  const std::array<Bytes, 7> parts = {view_of(&head, 1),
                                      view_of(&statistics, 1),
                                      view_of(table.data(), table.size()),
                                      view_of(&window[history_end - history_bytes], history_bytes),
                                      frame(),
                                      view_of(&notes[frame_at], frame_bytes),
                                      view_of(&velocities[frame_at], frame_bytes)};
  size_t size_bytes = state.size();
  for (const Bytes part : parts) size_bytes += part.size();
  // Left to grow by doubling, a state would hold more memory than the budget counts.
  if (state.capacity() < size_bytes) state.reserve(size_bytes + size_bytes / 16);
  for (const Bytes part : parts) Writer(state).raw(part);
}

}  // namespace snaprelay::codec::bytewise
