#include "service/handles.hpp"

#include <system_error>

namespace snaprelay::service {

void check_uv(int status, const char* what) {
  if (status < 0) throw std::system_error(-status, std::generic_category(), what);
}

ControlLoop::ControlLoop() { check_uv(uv_loop_init(&loop_), "cannot start an event loop"); }

ControlLoop::~ControlLoop() {
  uv_run(&loop_, UV_RUN_DEFAULT);
  uv_loop_close(&loop_);
}

void HandleCloser::operator()(uv_any_handle* handle) const {
  if (handle->handle.loop == nullptr) {  // It was never initialised.
    delete handle;
    return;
  }
  handle->handle.data = nullptr;
  uv_close(&handle->handle,
           [](uv_handle_t* closed) { delete reinterpret_cast<uv_any_handle*>(closed); });
}

Trigger Trigger::every(uv_loop_t* loop, Duration interval, Action action) {
  Trigger trigger(std::move(action));
  trigger.handle_.reset(new uv_any_handle{});
  uv_timer_t* timer = &trigger.handle_->timer;
  uv_timer_init(loop, timer);
  timer->data = trigger.action_.get();
  const uint64_t interval_ms = std::max<int64_t>(interval / std::chrono::milliseconds(1), 1);
  uv_timer_start(
      timer, [](uv_timer_t* due) { (*static_cast<Action*>(due->data))(); }, interval_ms,
      interval_ms);
  return trigger;
}

Trigger Trigger::on_signal(uv_loop_t* loop, int signal, Action action) {
  Trigger trigger(std::move(action));
  trigger.handle_.reset(new uv_any_handle{});
  uv_signal_t* watcher = &trigger.handle_->signal;
  uv_signal_init(loop, watcher);
  watcher->data = trigger.action_.get();
  const auto on_caught = [](uv_signal_t* caught, int) { (*static_cast<Action*>(caught->data))(); };
  check_uv(uv_signal_start(watcher, on_caught, signal), "cannot catch a signal");
  return trigger;
}

}  // namespace snaprelay::service
