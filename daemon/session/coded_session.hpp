#pragma once

#include "link/endpoint.hpp"
#include "session/session.hpp"

namespace snaprelay::session {

/// A session with a coded link on its network side and the game's own datagrams on the other.
class CodedSession : public Session {
 public:
  void reconfigure(const Settings& before) override;
  void set_ipv6(bool ipv6) final { link_.set_ipv6(ipv6); }
  State export_state(Instant now) const final;
  Report report(Instant now) const override;
  bool coded() const final { return true; }
  const link::Endpoint& link() const { return link_; }

 protected:
  CodedSession(const Context& context, Direction inbound, link::Endpoint link, Instant now)
      : Session(context, inbound, now), link_(std::move(link)) {}

  /// A packet from the link's peer.
  virtual void handle_packet(const Datagram& packet, Instant now) = 0;
  /// A frame that the link has decoded, as `datagram`. Its bytes last only for this call.
  virtual void deliver(const link::Frame& frame, Datagram datagram, Instant now);

  /// Gives the packet to the link, and delivers the frames that it completes.
  link::Received open_packet(const Datagram& packet, Instant now);
  /// Sends what the link has ready. `arrived_at` is that of the frame that was just given to it.
  void send_packets(Instant now, Instant arrived_at = kNever);
  /// Counts a packet for the link's peer, and makes its bytes last.
  Datagram outbound_packet(Bytes packet);

  void advance(Instant now) override { send_packets(now); }
  link::Endpoint& endpoint() { return link_; }

 private:
  void handle(const Datagram& datagram, Instant now) final;
  Instant own_deadline() const final;
  bool peer_has_left() const final { return link_.status() == link::Status::closed; }
  void say_goodbye(Instant now) final;

  link::Endpoint link_;
  /// As last reported in an outcome.
  size_t path_mtu_ = 0;
  bool line_full_ = false;
};

}  // namespace snaprelay::session
