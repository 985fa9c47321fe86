#include <algorithm>
#include <array>
#include <system_error>

#include "address/socket_address.hpp"
#include "connect/poller.hpp"

namespace snaprelay::connect {
namespace {

/// CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, which older headers lack.
constexpr DWORD kHighResolutionTimer = 2;

using OwnedHandle = std::unique_ptr<void, decltype(&CloseHandle)>;

[[noreturn]] void throw_last_error(const char* what) {
  throw std::system_error(static_cast<int>(GetLastError()), std::system_category(), what);
}

// The timeouts of select() and of ordinary timers move in steps of 15.6 ms, which would show as
// jitter. This timer does not, and unlike timeBeginPeriod() it changes nothing for the game and
// still works while our window is hidden. Windows 10 has had it since version 1803.
HANDLE create_precise_timer() {
  HANDLE timer = CreateWaitableTimerExW(nullptr, nullptr, kHighResolutionTimer, TIMER_ALL_ACCESS);
  return timer != nullptr ? timer : CreateWaitableTimerW(nullptr, FALSE, nullptr);
}

}  // namespace

struct Poller::System {
  /// All the sockets and wake() set this one event, which resets itself.
  OwnedHandle event{CreateEventW(nullptr, FALSE, FALSE, nullptr), CloseHandle};
  OwnedHandle timer{create_precise_timer(), CloseHandle};
};

Poller::Poller() : system_(std::make_unique<System>()) {
  if (!system_->event || !system_->timer) throw_last_error("cannot create a timer");
}

Poller::~Poller() = default;

// Each read that leaves a datagram behind sets the event again.
void Poller::add(const client::UdpSocket& socket) {
  if (WSAEventSelect(static_cast<SOCKET>(socket.handle()), system_->event.get(), FD_READ) != 0) {
    throw_last_error("cannot wait for a socket");
  }
}

void Poller::remove(const client::UdpSocket& socket) {
  WSAEventSelect(static_cast<SOCKET>(socket.handle()), nullptr, 0);
}

void Poller::wait(Duration timeout) {
  using TimerTicks = std::chrono::duration<int64_t, std::ratio<1, 10'000'000>>;
  LARGE_INTEGER due;
  // A negative time counts from now.
  due.QuadPart = -std::max<int64_t>(std::chrono::ceil<TimerTicks>(timeout).count(), 1);
  SetWaitableTimer(system_->timer.get(), &due, 0, nullptr, nullptr, FALSE);
  const std::array<HANDLE, 2> either = {system_->event.get(), system_->timer.get()};
  WaitForMultipleObjects(either.size(), either.data(), FALSE, INFINITE);
}

void Poller::wake() { SetEvent(system_->event.get()); }

}  // namespace snaprelay::connect
