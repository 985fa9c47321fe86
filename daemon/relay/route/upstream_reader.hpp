#pragma once

#include "relay/route/upstream_socket.hpp"
#include "session/overload/backlog.hpp"

namespace snaprelay::relay {

/// Takes datagrams from a session's upstream socket to the session: at once while the worker keeps
/// up, and otherwise through a backlog, of which overload leaves out the old.
class UpstreamReader final : private Scheduler::Task {
 public:
  class Sink {
   public:
    virtual void apply(const session::Outcome& outcome, Instant now) = 0;
    /// Follows any number of calls to apply().
    virtual void conclude(Instant now) = 0;

   protected:
    ~Sink() = default;
  };

  /// All four must outlive it.
  UpstreamReader(WorkerContext& worker, UpstreamSocket& socket, session::Session& session,
                 Sink& sink)
      : worker_(worker), socket_(socket), session_(session), sink_(sink) {}
  UpstreamReader(const UpstreamReader&) = delete;
  UpstreamReader& operator=(const UpstreamReader&) = delete;
  ~UpstreamReader() { worker_.scheduler.queue.remove(*this); }

  /// The socket is readable.
  void read();
  /// These two empty the backlog: into the session for a restart, or as drops when it closes.
  void flush(Instant now);
  void discard(Instant now);

  size_t memory_bytes() const { return backlog_.memory_bytes(); }

 private:
  void serve(Instant now) override;
  /// Returns how many of the batch it handled, and moves `now` on.
  size_t handle_at_once(size_t count, Instant& now);
  void handle(Bytes datagram, Instant arrived_at, Instant now);
  void handle_front(Instant now);
  void shed(Instant now);
  void join_queue();

  WorkerContext& worker_;
  UpstreamSocket& socket_;
  session::Session& session_;
  Sink& sink_;
  session::Backlog backlog_;
  uint64_t handled_ = 0;
  /// The last read found a datagram that had waited.
  bool late_ = false;
};

}  // namespace snaprelay::relay
