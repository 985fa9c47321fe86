#pragma once

#include "impair/decider.hpp"
#include "session/workspace.hpp"

namespace snaprelay::session {

/// A bad network, both ways. The caller keeps the queue.
class Impairer {
 public:
  struct Copy {
    Datagram datagram;
    Instant release;
  };
  /// No copy if the datagram is lost, and two if it is duplicated.
  struct Passed {
    std::array<Copy, 2> copies{};
    size_t count = 0;

    const Copy* begin() const { return copies.data(); }
    const Copy* end() const { return copies.data() + count; }
  };

  Impairer(uint64_t seed, Instant start)
      : deciders_{{impair::Decider(seed, Direction::to_client, start),
                   impair::Decider(seed, Direction::to_server, start)}} {}

  /// The bytes of a damaged copy live as long as the workspace's outcome.
  Passed pass(const Datagram& datagram, const impair::Settings& settings, Workspace& workspace,
              Instant now);

 private:
  PerDirection<impair::Decider> deciders_;
};

}  // namespace snaprelay::session
