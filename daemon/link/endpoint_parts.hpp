#pragma once

#include "link/client_handshake.hpp"
#include "link/connection.hpp"
#include "link/endpoint.hpp"

namespace snaprelay::link {

/// An end outlives its sessions: this is what carries it from one handshake to the next.
struct Endpoint::Parts {
  Parts(bool is_server, Settings initial, Workspace& shared, Observer& observer)
      : server(is_server), settings(std::move(initial)), workspace(shared), reporter(observer) {}

  std::unique_ptr<Connection> connect(const Agreement& agreement,
                                      const std::optional<Counters>& resumed = std::nullopt);
  void switch_to(std::unique_ptr<Connection> next, Instant now);
  void start_handshake();
  void enqueue(Bytes frame, Instant now);
  void handle_handshake_packet(Bytes packet, Instant now);
  Received handle_session_packet(Bytes packet, Instant now);
  bool poll(Instant now);

  bool server;
  Settings settings;
  Workspace& workspace;
  Reporter reporter;
  std::unique_ptr<Connection> connection;
  uint32_t generation = 0;
  bool closed = false;

  // The server's side.
  struct Answer {
    uint64_t nonce = 0;
    Buffer welcome;
  };
  ConnectionId id = 0;
  /// A newer handshake's session. It may be a stale repeat, so it waits for the client to use it.
  std::unique_ptr<Connection> candidate;
  Answer current_answer;
  Answer candidate_answer;
  const Answer* owed_answer = nullptr;
  TokenBucket handshakes{4, 8};

  // The client's side.
  struct Queued {
    Instant at;
    Buffer frame;
  };
  Seed seed{};
  std::optional<ClientHandshake> handshake;
  /// If the old session gets a later packet than this ACKed, it is alive and the handshake ends.
  PacketNumber doubted_from = 0;
  /// During this handshake, the server has said that it does not know the old session.
  bool was_reset = false;
  std::optional<Refusal> refusal;
  ProfilePointer profile;
  Epoch profile_epoch = 0;
  Ring<Queued> queue;
  size_t queued_bytes = 0;
};

}  // namespace snaprelay::link
