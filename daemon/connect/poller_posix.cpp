#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>
#include <vector>

#include "connect/poller.hpp"

namespace snaprelay::connect {

struct Poller::System {
  std::array<int, 2> wake_pipe{};
  std::vector<pollfd> watched;
};

Poller::Poller() : system_(std::make_unique<System>()) {
  if (pipe(system_->wake_pipe.data()) != 0) {
    throw std::system_error(errno, std::system_category(), "cannot open a pipe");
  }
  for (const int end : system_->wake_pipe) {
    fcntl(end, F_SETFD, FD_CLOEXEC);
    fcntl(end, F_SETFL, O_NONBLOCK);
  }
  system_->watched.push_back({system_->wake_pipe[0], POLLIN, 0});
}

Poller::~Poller() {
  for (const int end : system_->wake_pipe) close(end);
}

void Poller::add(const client::UdpSocket& socket) {
  system_->watched.push_back({static_cast<int>(socket.handle()), POLLIN, 0});
}

void Poller::remove(const client::UdpSocket& socket) {
  std::erase_if(system_->watched, [&](const pollfd& each) { return each.fd == socket.handle(); });
}

void Poller::wait(Duration timeout) {
  std::vector<pollfd>& watched = system_->watched;
#ifdef __linux__
  const auto seconds = std::chrono::floor<std::chrono::seconds>(timeout);
  timespec limit{};
  limit.tv_sec = seconds.count();
  limit.tv_nsec = (timeout - seconds).count();
  ppoll(watched.data(), watched.size(), &limit, nullptr);
#else
  poll(watched.data(), watched.size(),
       static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(timeout).count()));
#endif
  char byte = 0;
  while (watched[0].revents != 0 && read(watched[0].fd, &byte, 1) == 1) continue;
}

void Poller::wake() {
  // It fails only if the pipe is full, and that wakes the thread too.
  [[maybe_unused]] const ssize_t written = write(system_->wake_pipe[1], "", 1);
}

}  // namespace snaprelay::connect
