// The least that a UDP relay can do: no timers, limits, metrics or expiry, and no spare system
// call. What it costs is the kernel's share.
#include <array>
#include <iostream>
#include <string>
#include <vector>

#include "sockets.hpp"

namespace snaprelay::bench {
namespace {

constexpr unsigned kBatch = 64;
/// Asking for a second datagram from a player's socket, which seldom has one, is not free.
constexpr unsigned kReplyBatch = 1;
constexpr size_t kSlotBytes = 65536 + 64;  // Off the power of two, so slots share no cache set.
constexpr uint32_t kListener = 0;

struct Batch {
  Batch() : bytes(kBatch * kSlotBytes) {
    for (unsigned i = 0; i < kBatch; ++i) {
      vectors[i] = {&bytes[i * kSlotBytes], kSlotBytes};
      messages[i].msg_hdr = {.msg_name = &addresses[i],
                             .msg_namelen = sizeof(sockaddr_in),
                             .msg_iov = &vectors[i],
                             .msg_iovlen = 1};
    }
  }

  std::vector<uint8_t> bytes;
  std::array<iovec, kBatch> vectors{};
  std::array<sockaddr_in, kBatch> addresses{};
  std::array<mmsghdr, kBatch> messages{};
};

class Floor {
 public:
  Floor(uint16_t listen_port, uint16_t upstream_port)
      : upstream_port_(upstream_port), listener_(listening_socket(listen_port)) {
    watch(epoll_, listener_, kListener);
  }

  [[noreturn]] void run() {
    std::array<epoll_event, 1024> events{};
    for (;;) {
      const int ready = epoll_wait(epoll_, events.data(), events.size(), -1);
      for (int i = 0; i < ready; ++i) {
        if (events[i].data.u32 == kListener) {
          pass_requests();
        } else {
          take_replies(static_cast<uint16_t>(events[i].data.u32));
        }
      }
      send_replies();
    }
  }

 private:
  void pass_requests() {
    const int count = recvmmsg(listener_, requests_.messages.data(), kBatch, 0, nullptr);
    for (int i = 0; i < count; ++i) {
      const uint16_t port = ntohs(requests_.addresses[i].sin_port);
      if (upstreams_[port] == 0) {
        upstreams_[port] = connected_socket(upstream_port_);
        watch(epoll_, upstreams_[port], port);
      }
      send(upstreams_[port], requests_.vectors[i].iov_base, requests_.messages[i].msg_len, 0);
    }
  }

  void take_replies(uint16_t port) {
    if (waiting_ + kReplyBatch > kBatch) send_replies();
    const int count =
        recvmmsg(upstreams_[port], &replies_.messages[waiting_], kReplyBatch, 0, nullptr);
    for (int i = 0; i < count; ++i, ++waiting_) {
      replies_.addresses[waiting_] = loopback(port);
      replies_.vectors[waiting_].iov_len = replies_.messages[waiting_].msg_len;
    }
  }

  void send_replies() {
    if (waiting_ > 0) sendmmsg(listener_, replies_.messages.data(), waiting_, 0);
    for (; waiting_ > 0; --waiting_) replies_.vectors[waiting_ - 1].iov_len = kSlotBytes;
  }

  int epoll_ = checked(epoll_create1(0), "epoll_create1");
  uint16_t upstream_port_;
  /// By the client's port: all clients are on 127.0.0.1.
  std::vector<int> upstreams_ = std::vector<int>(65536);
  Batch requests_;
  Batch replies_;
  unsigned waiting_ = 0;
  /// Last, so that the memory is all in place once the port is open.
  int listener_;
};

}  // namespace
}  // namespace snaprelay::bench

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: bench_floor LISTEN_PORT UPSTREAM_PORT");
  snaprelay::bench::Floor(std::stoi(argv[1]), std::stoi(argv[2])).run();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
