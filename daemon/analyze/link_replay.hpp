#pragma once

#include <map>

#include "analyze/prediction.hpp"
#include "impair/decider.hpp"
#include "link/acceptor.hpp"
#include "link/endpoint.hpp"

namespace snaprelay::analyze {

/// Plays one player's frames through both ends of a real link, on a virtual clock, and adds what
/// they come to to the totals.
class LinkReplay {
 public:
  /// The workspace and the totals must outlive it.
  LinkReplay(const link::Settings& server, const LossyPath& path, uint64_t seed, bool ipv6,
             link::Workspace& workspace, std::array<Delivery, 2>& totals);

  void send(Direction direction, Bytes frame, Duration after);
  /// Lets the last frames arrive.
  void finish();

 private:
  /// An end, and the way from it to the other.
  struct Side {
    link::Endpoint end;
    impair::Decider decider;
    /// What to add to its stamps to get our clock. It holds for one generation of the link.
    std::optional<Duration> stamp_offset;
    uint32_t generation = 0;
  };
  struct InFlight {
    Direction direction;
    Buffer packet;
  };

  Side& side(Direction sender) { return sides_[static_cast<size_t>(sender)]; }
  void run(Duration duration);
  void flush(Direction sender);
  void transmit(Direction direction, Bytes packet);
  void deliver(const InFlight& packet);
  void count(Direction direction, const link::Frame& frame);

  Duration transit_;
  impair::Settings network_;
  bool ipv6_;
  std::array<Delivery, 2>& totals_;
  link::Observer observer_;
  link::Acceptor acceptor_{link::Seed{1}};
  std::array<Side, 2> sides_;
  std::multimap<Instant, InFlight> in_flight_;
  Instant now_{std::chrono::hours(1)};
  bool counting_ = false;
};

}  // namespace snaprelay::analyze
