#pragma once

#include "net/send_batch.hpp"
#include "net/socket.hpp"
#include "net/watch.hpp"
#include "relay/route/route_context.hpp"

namespace snaprelay::relay {

/// A socket towards an upstream. It is empty while a token has yet to be proved.
struct Dialling {
  net::Descriptor socket;
  net::Address upstream;
  SourcePool::Lease source;
  bool answered = false;
  /// An earlier process has sent on it.
  bool inherited = false;
  /// Those of its drops that have been counted, if that is known.
  std::optional<uint32_t> overflows = 0;
};

/// A session's side towards the server. Once that has answered, the session stays with it through
/// any refusal: a server that restarts knows its players by their ports, and another may be running
/// another match.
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
  void send(const net::Outgoing& datagram, const net::Origin& origin);
  void flush(Instant now);

  /// Connects it to the server that a token names, and keeps it there. If it is not open
  /// afterwards, the result says why.
  net::Dialled pin_to(const net::Address& server);
  void close();
  bool is_open() const { return static_cast<bool>(socket_); }

  const net::Address& upstream() const { return upstream_; }
  const net::Address& source() const;
  bool has_own_source() const { return source_.source().has_value(); }
  uint32_t overflows() const { return overflow_.seen(); }
  bool answered() const { return answered_; }
  /// kNever unless the upstream has refused a datagram since it last sent one.
  Instant refusing_since() const { return refusing_since_; }
  /// Does what release() needs of the kernel, and returns the socket's inode. It goes on working.
  uint64_t prepare_release();
  /// For a restart, once the loop has stopped for good.
  net::Descriptor release() { return std::move(socket_); }
  /// For another session of this process. Nothing may be read or sent after it.
  Dialling vacate();

 private:
  void watch_socket();
  void set_options();
  void look_for_overflow(size_t count);
  void on_answer(Instant now);
  void on_refusal(Instant now);
  void adopt(net::Descriptor socket, const net::Address& upstream);
  void watch_for_silence();
  /// True if this machine's address towards the upstream has changed.
  bool follow_own_address(Instant now);
  void move_to(const net::Address& upstream, Instant now);

  RouteContext& route_;
  const net::Address& client_;
  net::Watch::Reader& reader_;
  net::Descriptor socket_;
  std::optional<net::Watch> watch_;
  net::Address upstream_;
  mutable std::optional<net::Address> local_;
  SourcePool::Lease source_;
  net::OverflowCount overflow_;
  Instant refusing_since_ = kNever;
  Instant next_report_{};
  Instant unanswered_since_ = kNever;
  Instant next_address_check_{};
  /// 0 until prepare_release().
  uint64_t inode_ = 0;
  uint32_t unchecked_bytes_ = 0;
  uint32_t read_in_turn_ = 0;
  bool has_options_ = false;
  bool bursts_ = false;
  bool answered_;
  bool unflushed_ = false;
  bool pinned_ = false;
  /// The upstream has been sent a PROXY header, and has refused nothing since.
  bool announced_;
};

}  // namespace snaprelay::relay
