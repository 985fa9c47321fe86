#include "net/event_loop.hpp"

#include <sys/timerfd.h>
#include <uv.h>

#include <ctime>
#include <system_error>

namespace snaprelay::net {
namespace {

/// The longest that a datagram waits for others to share its system call.
constexpr Duration kGatherLimit = std::chrono::microseconds(200);

void require_loop_part(int uv_status) {
  if (uv_status < 0) {
    throw std::system_error(-uv_status, std::generic_category(), "cannot start a worker");
  }
}

template <typename Handle>
EventLoop& loop_of(Handle* handle) {
  return *static_cast<EventLoop*>(handle->loop->data);
}

}  // namespace

Duration thread_cpu_time() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return std::chrono::seconds(used.tv_sec) + Duration(used.tv_nsec);
}

struct EventLoop::Handles {
  Handles() { require_loop_part(uv_loop_init(&loop)); }
  ~Handles() {
    const auto close = [](uv_handle_t* handle, void*) {
      if (uv_is_closing(handle) == 0) uv_close(handle, nullptr);
    };
    uv_walk(&loop, close, nullptr);
    // A stop() that came while the loop was not running ends the first run at once.
    while (uv_run(&loop, UV_RUN_DEFAULT) != 0) continue;
    uv_loop_close(&loop);
  }

  uv_loop_t loop{};
  uv_async_t wake{};
  uv_prepare_t before_wait{};
  /// While it is active, libuv polls without waiting.
  uv_idle_t busy{};
};

EventLoop::EventLoop(std::function<void()> on_wake, std::function<bool()> end_turn)
    : on_wake_(std::move(on_wake)),
      end_turn_(std::move(end_turn)),
      alarm_(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC)) {
  if (!alarm_) require_loop_part(-errno);
  handles_ = std::make_unique<Handles>();
  uv()->data = this;
  require_loop_part(
      uv_async_init(uv(), &handles_->wake, [](uv_async_t* handle) { loop_of(handle).on_wake_(); }));
  uv_idle_init(uv(), &handles_->busy);
  uv_prepare_init(uv(), &handles_->before_wait);
  uv_prepare_start(&handles_->before_wait,
                   [](uv_prepare_t* handle) { loop_of(handle).before_wait(); });
  alarm_watch_.emplace(uv(), alarm_.get(), static_cast<Watch::Reader&>(*this));
}

EventLoop::~EventLoop() = default;

uv_loop_t* EventLoop::uv() { return &handles_->loop; }

void EventLoop::run() {
  uv_run(uv(), UV_RUN_DEFAULT);
  flush();
}

void EventLoop::stop() { uv_stop(uv()); }

void EventLoop::wake() { uv_async_send(&handles_->wake); }

void EventLoop::flush() {
  for (Flusher* flusher : unflushed_) flusher->flush();
  unflushed_.clear();
  flushed_at_ = now_;
}

// Setting the timerfd again clears it, which saves reading it.
void EventLoop::on_readable() {
  armed_for_.reset();
  tick();
}

void EventLoop::after_event() {
  if (timers_.earliest() > now_) return flush_if_stale();
  // Counted, so that timers which keep falling due cannot shut the sockets out.
  for (size_t left = timers_.size(); left > 0; --left) {
    Timer* timer = timers_.pop_due(tick());
    if (timer == nullptr) break;
    timer->on_deadline(now_);
    flush_if_stale();
  }
  flush();
}

void EventLoop::flush_if_stale() {
  if (now_ - flushed_at_ > kGatherLimit) flush();
}

void EventLoop::before_wait() {
  if (end_turn_ && end_turn_()) {
    uv_idle_start(&handles_->busy, [](uv_idle_t*) {});
  } else {
    uv_idle_stop(&handles_->busy);
  }
  ++turn_;
  flush();
  // Most deadlines are put off before they come. Ringing early now and then is cheaper than a
  // system call for each.
  const Instant earliest = timers_.earliest();
  if (armed_for_ && *armed_for_ <= earliest) return;
  armed_for_ = earliest;
  itimerspec setting{};
  if (earliest != kNever) {
    const int64_t nanoseconds = std::max<int64_t>(earliest.time_since_epoch().count(), 1);
    setting.it_value = {nanoseconds / std::nano::den, nanoseconds % std::nano::den};
  }
  timerfd_settime(alarm_.get(), TFD_TIMER_ABSTIME, &setting, nullptr);
}

}  // namespace snaprelay::net
