#include "session/workspace.hpp"

namespace snaprelay::session {

// Field by field, so that the vectors keep their memory.
void Workspace::reset_outcome() {
  outcome.datagrams.clear();
  outcome.payload_bytes = outcome.wire_bytes = {};
  outcome.frame_sizes.clear();
  outcome.packets = {};
  outcome.server_gap = {};
  outcome.drops.clear();
  outcome.jitter_samples.clear();
  outcome.paced.clear();
  outcome.authentic = outcome.settled = outcome.unanswered = false;
  outcome.path_mtu_changed = outcome.line_filled = false;
  outcome.refusal.reset();
  outcome.end.reset();
  for (Buffer& buffer : kept_) link.give_back(buffer);
  kept_.clear();
}

std::span<uint8_t> Workspace::keep_copy(Bytes bytes) {
  Buffer copy = link.take_buffer(bytes.size());
  copy.assign(bytes.begin(), bytes.end());
  return keep(std::move(copy));
}

std::span<uint8_t> Workspace::keep(Buffer buffer) { return kept_.emplace_back(std::move(buffer)); }

}  // namespace snaprelay::session
