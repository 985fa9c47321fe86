#pragma once

#include <sys/socket.h>

#include <utility>

#include "base/direction.hpp"
#include "base/time.hpp"
#include "net/address.hpp"

namespace snaprelay::metrics {
class RouteMetrics;
}

namespace snaprelay::net {

struct Outgoing {
  Bytes bytes;
  /// When the datagram that caused it was received, for the processing time; kNever if none did.
  Instant received_at = kNever;
  /// With others of its size to the same peer, it may cross the kernel as one (UDP GSO).
  bool segmentable = false;
  /// An MTU probe: neither this machine nor a router may fragment it.
  bool probe = false;
};

/// Gathers datagrams for one socket, sends them in one system call, and counts what became of them.
class SendBatch {
 public:
  explicit SendBatch(Direction direction) : direction_(direction) {}

  /// Both only while it is empty.
  void count_in(metrics::RouteMetrics& metrics) { metrics_ = &metrics; }
  void aim(int socket) { socket_ = socket; }

  /// Copies `prefix` and the datagram. The path is null for a connected socket. Sends if full.
  void add(const Outgoing& datagram, const Path* path, Bytes prefix = {});
  void send();
  bool empty() const { return messages_.empty(); }
  /// False once the kernel has refused to split a message (UDP GSO).
  bool segments() const { return segmentation_works_; }

  /// Whether the peer was found unreachable since the last call.
  bool take_refusal() { return std::exchange(refused_, false); }
  /// Whether a send has failed since the last call, for another reason than size or a full queue.
  bool take_failure() { return std::exchange(failed_, false); }

 private:
  struct Message {
    size_t offset_bytes;
    size_t size_bytes;
    /// 0 if nothing may be appended.
    size_t segment_bytes;
    size_t segments;
    Instant received_at;
    Address to;
    Ip from;
  };
  struct Envelope {
    SocketAddress to;
    iovec vector;
    alignas(
        cmsghdr) uint8_t control[CMSG_SPACE(sizeof(in6_pktinfo)) + CMSG_SPACE(sizeof(uint16_t))];
  };

  bool extend_last(const Message& next);
  msghdr address(const Message& message, Envelope& envelope);
  /// Returns how many went, or -1 with errno set.
  int send_from(size_t first);
  void send_probe(const Message& message);
  void recover(const Message& message, int error);
  int send_alone(const Message& message);
  void count_sent(const Message& message, Instant now);
  void count_failure(int error);

  Direction direction_;
  int socket_ = -1;
  metrics::RouteMetrics* metrics_ = nullptr;
  Buffer bytes_;
  std::vector<Message> messages_;
  std::vector<Envelope> envelopes_;
  std::vector<mmsghdr> headers_;
  bool segmentation_works_ = true;
  bool refused_ = false;
  bool failed_ = false;
};

}  // namespace snaprelay::net
