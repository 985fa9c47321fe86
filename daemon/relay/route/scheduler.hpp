#pragma once

#include <vector>

#include "net/event_loop.hpp"
#include "session/overload/fair_queue.hpp"
#include "session/overload/overload_detector.hpp"

namespace snaprelay::relay {

/// Shares out one worker's time. A turn of the loop reads what is ready, inputs and ACKs included,
/// and serves sessions with a backlog for a few milliseconds. So no amount of coding keeps the loop
/// from its sockets.
class Scheduler {
 public:
  /// A datagram that has waited this long has probably been followed by others.
  static constexpr Duration kLateWait = std::chrono::milliseconds(10);
  /// Under overload, one that nothing can replace is dropped after this long. It is the last
  /// resort, for when inputs alone are too much.
  static constexpr Duration kStaleWait = std::chrono::milliseconds(200);

  /// A session with a backlog.
  class Task : public session::FairQueue::Member {
   public:
    /// Handles a tick, and queues itself again if more waits.
    virtual void serve(Instant now) = 0;

   protected:
    ~Task() = default;
  };

  /// A listener's socket.
  class Inputs {
   public:
    /// With `piled_up`, a client is likely to have several waiting.
    virtual void read_inputs(bool piled_up) = 0;

   protected:
    ~Inputs() = default;
  };

  explicit Scheduler(net::EventLoop& loop) : loop_(loop) {}

  /// What came before `now` waited through a restart, and is never left out. It has piled up, so
  /// the first turn is that of a worker that is behind.
  void start(Instant now) {
    started_at_ = now;
    note_late();
  }
  Instant started_at() const { return started_at_; }

  /// Whether a frame may be coded at once, rather than join a backlog.
  bool has_time(Instant now);
  /// A datagram has waited for kLateWait or more.
  void note_late() { late_in_turn_ = true; }
  /// Call it for each read, which may be the turn's first.
  void note_read(Instant now) { turn_began_at_ = std::min(turn_began_at_, now); }
  /// Reads them now, or at the end of the turn. Call forget() before they go.
  void take(Inputs& inputs);
  void forget(Inputs& inputs) { std::erase(put_off_, &inputs); }
  /// True if backlogs are left to serve.
  bool end_turn();

  session::FairQueue queue;
  session::OverloadDetector detector;

 private:
  void serve_backlogs();
  void serve_until(Instant until);

  net::EventLoop& loop_;
  Instant started_at_{};
  Instant turn_began_at_ = kNever;
  /// The thread's CPU time, if the last turn had a slice.
  std::optional<Duration> slice_ended_at_;
  bool late_in_turn_ = false;
  /// The last turn found late datagrams, or had backlogs to serve.
  bool behind_ = false;
  std::vector<Inputs*> put_off_;
};

}  // namespace snaprelay::relay
