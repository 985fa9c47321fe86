#pragma once

#include "link/endpoint.hpp"
#include "relay/session/session.hpp"
#include "relay/session/work_budget.hpp"

namespace snaprelay::relay {

/// A session with a coded link on its network side and the game's own datagrams on the other.
class CodedSession : public Session {
 public:
  CodedSession(Route& route, Opening opening, link::Endpoint link, Instant now)
      : Session(route, std::move(opening), now), link_(std::move(link)) {}

  void reconfigure(const config::Route& before, Instant now) override;
  void finish(metrics::CloseReason reason, Instant now) override;
  SavedSession save(Instant now) const override;
  SessionInfo info(Instant now) const override;

 protected:
  /// A packet from the link's peer.
  virtual void handle_packet(Bytes packet, Instant now) = 0;

  /// Gives the packet to the link, and counts it and the frame that it completes.
  link::Received open_packet(Bytes packet, Instant now);
  /// Sends what the link has ready.
  void pump(Instant now, Instant received_at = kNever);

  /// Whether the client may have more of the worker's time; if not, that is counted.
  bool within_work_budget(Instant now);
  void charge_work(Instant began);

  void advance(Instant now) override { pump(now); }
  link::Endpoint& link() { return link_; }

 private:
  void handle(Direction direction, Bytes datagram, Instant now) final;
  void code(Direction direction, Bytes datagram, Instant now);
  Instant next_deadline() const final;
  bool peer_has_left() const final { return link_.status() == link::Status::closed; }

  link::Endpoint link_;
  WorkBudget work_;
};

}  // namespace snaprelay::relay
