#pragma once

#include "link/stream/workspace.hpp"
#include "session/outcome.hpp"

namespace snaprelay::session {

/// Scratch memory, shared by all the sessions on one thread. It must outlive them.
class Workspace {
 public:
  /// Ends the life of the last outcome and of the bytes that were kept for it.
  void reset_outcome();
  /// These two hold bytes for as long as the outcome lives.
  std::span<uint8_t> keep_copy(Bytes bytes);
  std::span<uint8_t> keep(Buffer buffer);

  link::Workspace link;
  Outcome outcome;

 private:
  std::vector<Buffer> kept_;
};

}  // namespace snaprelay::session
