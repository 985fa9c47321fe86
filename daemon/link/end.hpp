#pragma once

#include "link/connection.hpp"
#include "link/endpoint.hpp"
#include "link/saved_end.hpp"

namespace snaprelay::link {

/// What the client's and the server's end have in common. An end outlives its sessions: it carries
/// settings and statistics from one handshake to the next. Endpoint describes the methods.
class End {
 public:
  End(const End&) = delete;
  End& operator=(const End&) = delete;
  virtual ~End() = default;

  virtual void send_frame(Bytes frame, Instant sent_at, Instant now) = 0;
  virtual Received handle_session_packet(Bytes packet, Instant arrived_at, Instant now) = 0;
  virtual void handle_handshake_packet(Bytes packet, Instant now) = 0;
  /// True if it wrote a packet into the workspace.
  virtual bool poll(Instant now) = 0;
  virtual Instant next_deadline() const = 0;
  virtual void update(const Settings& settings) = 0;
  virtual SavedEnd save() const = 0;
  virtual size_t memory_bytes() const = 0;
  virtual bool is_authentic(Bytes packet) const { return open(packet).has_value(); }
  virtual void close();
  virtual std::optional<Refusal> refusal() const { return std::nullopt; }
  virtual ProfilePointer profile() const { return nullptr; }

  void set_ipv6(bool ipv6);
  Status status() const;
  uint32_t generation() const { return generation_; }
  const Connection* connection() const { return connection_.get(); }
  Workspace& workspace() { return workspace_; }
  Reporter& reporter() { return reporter_; }

 protected:
  End(Direction outbound, Settings settings, Workspace& workspace, Observer& observer);

  std::unique_ptr<Connection> connect(const Agreement& agreement,
                                      const std::optional<Counters>& resumed = std::nullopt);
  void switch_to(std::unique_ptr<Connection> next);
  std::optional<OpenedPacket> open(Bytes packet) const;
  /// Counts a packet that no session could open.
  Received reject();
  /// Nothing if there is no session to go on with.
  std::optional<SavedEnd::Session> save_session() const;

  Settings settings_;
  Workspace& workspace_;
  Reporter reporter_;
  std::unique_ptr<Connection> connection_;
  /// It was closed while it had no session.
  bool closed_ = false;

 private:
  Direction outbound_;
  uint32_t generation_ = 0;
  bool ipv6_ = false;
};

}  // namespace snaprelay::link
