#pragma once

#include <pthread.h>

#include <csignal>
#include <functional>
#include <string>
#include <thread>

namespace snaprelay::relay {

/// Starts a thread that takes no signals. `name` shows in top and perf, and has at most 15 bytes.
inline std::thread start_quiet_thread(const std::string& name, std::function<void()> body) {
  // A thread inherits its mask, so setting it here leaves no moment without it.
  struct Blocked {
    Blocked() {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_SETMASK, &all, &former);
    }
    ~Blocked() { pthread_sigmask(SIG_SETMASK, &former, nullptr); }
    sigset_t former{};
  } blocked;
  std::thread thread(std::move(body));
  pthread_setname_np(thread.native_handle(), name.c_str());
  return thread;
}

}  // namespace snaprelay::relay
