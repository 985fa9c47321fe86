#include "link/stream/workspace.hpp"

#include <algorithm>
#include <bit>

namespace snaprelay::link {
namespace {

/// Enough for the states that a tick of all a worker's players frees and takes again.
constexpr size_t kSpareLimitBytes = 64 << 20;
constexpr size_t kSmallestBufferBytes = 128;
/// A spare that lies unused for this long, which is more than the slowest games' tick, is freed.
constexpr Duration kSweepGap = std::chrono::milliseconds(400);

/// Per doubling. A buffer of a frame's own class is at most an eighth larger than what it holds.
constexpr size_t kSteps = 8;
/// A larger spare is still cheaper than a new buffer, whose pages the system must supply.
constexpr size_t kClassesTried = 3;
/// A state that outgrows its buffer is copied, and most differ from the last by less than this
/// part.
constexpr size_t kStateHeadroomPart = 32;

size_t class_bytes(size_t index) {
  return (kSmallestBufferBytes / kSteps * (kSteps + index % kSteps)) << index / kSteps;
}

/// The largest class that a buffer of this capacity can serve.
size_t class_below(size_t capacity_bytes) {
  const size_t doublings = std::bit_width(capacity_bytes / kSmallestBufferBytes) - 1;
  return kSteps * doublings + (capacity_bytes >> doublings) / (kSmallestBufferBytes / kSteps) -
         kSteps;
}

}  // namespace

Buffer Workspace::take_buffer(size_t expected_bytes) {
  const size_t index =
      expected_bytes <= kSmallestBufferBytes ? 0 : class_below(expected_bytes - 1) + 1;
  Buffer buffer;
  if (index >= spares_.size()) return buffer;
  for (size_t tried = index; tried < std::min(index + kClassesTried, spares_.size()); ++tried) {
    if (!spares_[tried].buffers.empty()) return pop(spares_[tried]);
  }
  buffer.reserve(class_bytes(index));
  return buffer;
}

Buffer Workspace::take_state(size_t last_bytes, Instant now) {
  free_unused_spares(now);
  return take_buffer(last_bytes + last_bytes / kStateHeadroomPart);
}

Buffer Workspace::pop(Spares& spares) {
  Buffer buffer = std::move(spares.buffers.back());
  spares.buffers.pop_back();
  spares.unused = std::min(spares.unused, spares.buffers.size());
  spare_bytes_ -= buffer.capacity();
  return buffer;
}

// States grow as their models learn, and the sizes that they have left must not keep the memory.
void Workspace::free_unused_spares(Instant now) {
  if (now < next_sweep_at_) return;
  for (Spares& spares : spares_) {
    for (size_t left = spares.unused; left > 0; --left) pop(spares);
    spares.unused = spares.buffers.size();
  }
  next_sweep_at_ = now + kSweepGap;
}

void Workspace::give_back(Buffer& buffer) {
  Buffer spare = std::move(buffer);
  buffer.clear();
  const size_t bytes = spare.capacity();
  if (bytes < kSmallestBufferBytes || spare_bytes_ + bytes > kSpareLimitBytes) return;
  const size_t index = class_below(bytes);
  if (index >= spares_.size()) return;
  spare_bytes_ += bytes;
  spares_[index].buffers.push_back(std::move(spare));
}

void Workspace::release_spares() {
  spares_ = {};
  spare_bytes_ = 0;
}

void Workspace::trim(Buffer& buffer) {
  if (buffer.capacity() <= buffer.size() + buffer.size() / 2 + kSmallestBufferBytes) return;
  Buffer fitted = take_buffer(buffer.size());
  fitted.assign(buffer.begin(), buffer.end());
  give_back(buffer);
  buffer = std::move(fitted);
}

void Workspace::deliver(Frame described) {
  if (delivered_bytes_.size() == delivered_.size()) delivered_bytes_.emplace_back();
  Buffer& bytes = delivered_bytes_[delivered_.size()];
  bytes.swap(frame);
  described.bytes = bytes;
  delivered_.push_back(described);
}

}  // namespace snaprelay::link
