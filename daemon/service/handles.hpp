#pragma once

#include <uv.h>

#include <functional>
#include <memory>

#include "base/time.hpp"

// Owners for the libuv handles of the main thread.
namespace snaprelay::service {

/// Must outlive its handles.
class ControlLoop {
 public:
  ControlLoop();
  ControlLoop(const ControlLoop&) = delete;
  ControlLoop& operator=(const ControlLoop&) = delete;
  ~ControlLoop();

  uv_loop_t* get() { return &loop_; }

 private:
  uv_loop_t loop_{};
};

/// libuv needs a handle until the loop's next turn, so that is when it is freed.
struct HandleCloser {
  void operator()(uv_any_handle* handle) const;
};
using Handle = std::unique_ptr<uv_any_handle, HandleCloser>;

/// Throws if `status` is a libuv error.
void check_uv(int status, const char* what);

/// Calls a function for as long as it exists.
class Trigger {
 public:
  using Action = std::function<void()>;
  static Trigger every(uv_loop_t* loop, Duration interval, Action action);
  static Trigger on_signal(uv_loop_t* loop, int signal, Action action);

 private:
  explicit Trigger(Action action) : action_(std::make_unique<Action>(std::move(action))) {}

  std::unique_ptr<Action> action_;
  Handle handle_;
};

}  // namespace snaprelay::service
