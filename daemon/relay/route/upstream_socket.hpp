#pragma once

#include "net/send_batch.hpp"
#include "net/socket.hpp"
#include "net/watch.hpp"
#include "relay/route/route_context.hpp"

namespace snaprelay::relay {

/// An open socket towards an upstream.
struct Dialling {
  net::Descriptor socket;
  net::Address upstream;
  SourcePool::Lease source;
  bool answered = false;
};

/// A session's side towards the server. It stays with its upstream through refusals, since a server
/// that restarts knows its players by their ports, unless another upstream is the better hope.
class UpstreamSocket {
 public:
  /// The route, the client's address and the reader must outlive it.
  UpstreamSocket(RouteContext& route, const net::Address& client, Dialling dialling,
                 net::Watch::Reader& reader);

  /// Reads into the worker's batch, and returns how many came. `late`: many may be waiting.
  size_t read(bool late);
  /// Reads the error queue.
  void read_errors(Instant now);
  /// Gathers until flush(), which must come before another session sends.
  void send(const net::Outgoing& datagram, Bytes prefix);
  void flush(Instant now);

  const net::Address& upstream() const { return upstream_; }
  const net::Address& source() const { return local_; }
  bool has_own_source() const { return source_.source().has_value(); }
  bool answered() const { return answered_; }
  /// kNever unless the upstream has refused a datagram since it last sent one.
  Instant refusing_since() const { return refusing_since_; }
  /// For a restart. Nothing may be read or sent after it.
  net::Descriptor release();

 private:
  void set_up_socket();
  void look_for_overflow(size_t count);
  void on_answer(Instant now);
  void on_refusal(Instant now);
  bool stays_rather_than(const net::Address& other, Instant now) const;
  void move_to(const net::Address& upstream, Instant now);

  RouteContext& route_;
  const net::Address& client_;
  net::Watch::Reader& reader_;
  net::Descriptor socket_;
  std::optional<net::Watch> watch_;
  net::Address upstream_;
  net::Address local_;
  SourcePool::Lease source_;
  net::OverflowCount overflow_;
  Instant refusing_since_ = kNever;
  Instant next_report_{};
  uint32_t unchecked_bytes_ = 0;
  uint32_t read_in_turn_ = 0;
  bool bursts_ = false;
  bool answered_;
  bool unflushed_ = false;
};

}  // namespace snaprelay::relay
