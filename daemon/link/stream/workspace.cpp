#include "link/stream/workspace.hpp"

#include <algorithm>
#include <bit>

namespace snaprelay::link {
namespace {

/// Enough for the states that a tick of some hundred players frees and takes again.
constexpr size_t kSpareLimitBytes = 16 << 20;
constexpr size_t kSmallestBufferBytes = 128;
/// Smaller buffers are payloads and inputs, which hold next to none of a session's memory.
constexpr size_t kLargeBufferBytes = 4096;

/// Four classes per doubling: a buffer is at most a quarter larger than what it holds.
size_t class_bytes(size_t index) {
  return (kSmallestBufferBytes / 4 * (4 + index % 4)) << index / 4;
}

/// The largest class that a buffer of this capacity can serve.
size_t class_below(size_t capacity_bytes) {
  const size_t doublings = std::bit_width(capacity_bytes / kSmallestBufferBytes) - 1;
  return 4 * doublings + (capacity_bytes >> doublings) / (kSmallestBufferBytes / 4) - 4;
}

}  // namespace

Buffer Workspace::take_buffer(size_t expected_bytes) {
  const size_t index =
      expected_bytes <= kSmallestBufferBytes ? 0 : class_below(expected_bytes - 1) + 1;
  Buffer buffer;
  if (index >= spares_.size()) return buffer;
  if (spares_[index].empty()) {
    ++wanted_[index];
    if (expected_bytes >= kLargeBufferBytes) free_spares(class_bytes(index));
    buffer.reserve(class_bytes(index));
    return buffer;
  }
  buffer = std::move(spares_[index].back());
  spares_[index].pop_back();
  spare_bytes_ -= buffer.capacity();
  return buffer;
}

// States grow as their models learn, and the sizes that they have left must not keep the memory.
void Workspace::free_spares(size_t bytes) {
  const auto held_bytes = [](const std::vector<Buffer>& spares) {
    return spares.empty() ? 0 : spares.size() * spares.back().capacity();
  };
  std::vector<Buffer>& fullest = *std::ranges::max_element(spares_, {}, held_bytes);
  for (size_t freed_bytes = 0; freed_bytes < bytes && !fullest.empty(); fullest.pop_back()) {
    freed_bytes += fullest.back().capacity();
    spare_bytes_ -= fullest.back().capacity();
  }
}

void Workspace::give_back(Buffer& buffer) {
  Buffer spare = std::move(buffer);
  buffer.clear();
  const size_t bytes = spare.capacity();
  if (bytes < kSmallestBufferBytes || spare_bytes_ + bytes > kSpareLimitBytes) return;
  const size_t index = class_below(bytes);
  // Buffers that grew are given back to classes that nobody asks for; those must not fill the pool.
  if (index >= spares_.size() || spares_[index].size() >= wanted_[index]) return;
  spare_bytes_ += bytes;
  spares_[index].push_back(std::move(spare));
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
