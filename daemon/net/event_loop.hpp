#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "net/descriptor.hpp"
#include "net/timer_queue.hpp"
#include "net/watch.hpp"

struct uv_loop_s;

namespace snaprelay::net {

inline Instant read_clock() { return std::chrono::steady_clock::now(); }
/// What the calling thread has used. Unlike read_clock(), it is a system call.
Duration thread_cpu_time();

/// A libuv loop with deadlines finer than libuv's milliseconds: one heap behind one timerfd.
/// Apart from wake(), it belongs to one thread at a time.
class EventLoop final : private Watch::Reader {
 public:
  /// Output that is worth gathering for a moment.
  class Flusher {
   public:
    virtual void flush() = 0;

   protected:
    ~Flusher() = default;
  };

  /// `on_wake` runs on the loop after wake(). `end_turn` runs before the loop asks the kernel what
  /// is ready; while it returns true, the loop does not wait.
  explicit EventLoop(std::function<void()> on_wake, std::function<bool()> end_turn = {});
  /// Every Watch must be gone.
  ~EventLoop();

  void run();
  void stop();
  /// From any thread.
  void wake();

  /// Reads the clock. Call it at the start of an event: deadlines are checked against it after.
  Instant tick() { return now_ = read_clock(); }
  /// The same, with a reading that has just been taken.
  Instant tick(Instant now) { return now_ = now; }
  /// The latest reading.
  Instant now() const { return now_; }
  TimerQueue& timers() { return timers_; }
  /// Counts the times that the loop has asked the kernel what is ready.
  uint32_t turn() const { return turn_; }

  /// Flushes it before the loop next waits, or sooner if the loop stays busy.
  void flush_soon(Flusher& flusher) { unflushed_.push_back(&flusher); }
  void flush();

  /// For Watch, which calls after_event() so that deadlines and output need not wait for the end of
  /// a long turn.
  uv_loop_s* uv();
  void after_event();

 private:
  struct Handles;

  void on_readable() override;
  void flush_if_stale();
  void before_wait();

  std::function<void()> on_wake_;
  std::function<bool()> end_turn_;
  Descriptor alarm_;
  std::unique_ptr<Handles> handles_;
  std::optional<Watch> alarm_watch_;
  /// When the timerfd will ring; nothing once it has rung.
  std::optional<Instant> armed_for_ = kNever;
  TimerQueue timers_;
  std::vector<Flusher*> unflushed_;
  uint32_t turn_ = 0;
  Instant now_{};
  Instant flushed_at_{};
};

}  // namespace snaprelay::net
