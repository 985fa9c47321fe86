#pragma once

#include <sys/socket.h>

#include <memory>

#include "net/address.hpp"
#include "net/stamp_clock.hpp"

namespace snaprelay::net {

/// Reads many datagrams in one system call. One serves all of a worker's sockets; what it returns
/// is valid until the next read.
class ReceiveBatch {
 public:
  static constexpr size_t kCapacity = 64;

  ReceiveBatch();

  /// From a listener, with addresses. Returns how many came.
  size_t read_addressed(int socket);
  /// From a connected socket. Returns how many came, or -1 with errno set.
  int read_connected(int socket, size_t limit);

  /// Over IPv6 it can be a little longer than kMaxFrameBytes.
  Bytes datagram(size_t index) const { return {slot(index), latest_[index].msg_len}; }
  /// When the latest read that gave datagrams ended.
  Instant read_at() const { return clock_.now(); }
  /// When it reached the socket, if that has SO_TIMESTAMPNS, and otherwise read_at().
  Instant arrived_at(size_t index) const;
  /// After read_addressed().
  Path path(size_t index) const;

 private:
  /// Not a power of two, or all the slots would compete for the same cache sets.
  static constexpr size_t kSlotBytes = 65536 + 320;
  static constexpr size_t kControlBytes = CMSG_SPACE(sizeof(timespec)) +
                                          CMSG_SPACE(sizeof(in6_pktinfo)) +
                                          CMSG_SPACE(sizeof(in_pktinfo));

  struct Envelope {
    SocketAddress sender;
    alignas(cmsghdr) uint8_t control[kControlBytes];
  };

  int read(int socket, mmsghdr* messages, size_t limit);
  uint8_t* slot(size_t index) const { return &storage_[index * kSlotBytes]; }

  /// Left uninitialised: only the pages that datagrams reach become resident.
  std::unique_ptr<uint8_t[]> storage_;
  std::array<mmsghdr, kCapacity> addressed_{};
  std::array<mmsghdr, kCapacity> bare_{};
  mmsghdr* latest_ = nullptr;
  int count_ = 0;
  StampClock clock_;
  std::array<iovec, kCapacity> vectors_{};
  std::array<Envelope, kCapacity> envelopes_{};
};

}  // namespace snaprelay::net
