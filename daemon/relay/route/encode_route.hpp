#pragma once

#include <unordered_map>

#include "base/random.hpp"
#include "link/acceptor.hpp"
#include "relay/route/route.hpp"

namespace snaprelay::relay {

class EncodeSession;

/// A route that listens for the coded link. Only a handshake from an address that has proved itself
/// opens a session, and a session is known by its connection id as well as by its address.
class EncodeRoute final : public Route {
 public:
  EncodeRoute(WorkerContext& worker, Plan plan);

  void apply(Plan plan, Instant now) override;

  // For sessions.
  void enter(link::ConnectionId id, EncodeSession& session) { by_id_.emplace(id, &session); }
  void leave(link::ConnectionId id) { by_id_.erase(id); }
  link::Acceptor& acceptor() { return acceptor_; }
  /// These two count what they discard; the caller sends the reply.
  link::Screened screen(Bytes packet, const net::Path& path, Instant now);
  Bytes refuse(Bytes packet, const net::Path& path, link::Refusal refusal);

 private:
  void dispatch(const Arrival& arrival, Instant now) override;
  std::unique_ptr<Session> revive(Opening opening, const SavedSession& saved, Instant now) override;

  void from_stranger(const Arrival& arrival, Instant now);
  void from_new_address(EncodeSession& session, const Arrival& arrival, Instant now);
  void open(const Arrival& arrival, Instant now);
  std::optional<link::ConnectionId> free_id();
  void reply(Bytes packet, const net::Path& path);

  link::Acceptor acceptor_;
  Random dice_;
  TokenBucket key_exchanges_;
  std::unordered_map<link::ConnectionId, EncodeSession*> by_id_;
};

}  // namespace snaprelay::relay
