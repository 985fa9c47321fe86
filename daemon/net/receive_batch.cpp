#include "net/receive_batch.hpp"

#include <algorithm>

#include "net/control_data.hpp"
#include "net/raw_calls.hpp"

namespace snaprelay::net {
namespace {

Ip reply_address(const msghdr& message) {
  // Preferred on a dual-stack socket, since for a broadcast it names an address of our own.
  if (const auto info = find_control<in_pktinfo>(message, IPPROTO_IP, IP_PKTINFO)) {
    return to_ip(info->ipi_spec_dst);
  }
  const auto info = find_control<in6_pktinfo>(message, IPPROTO_IPV6, IPV6_PKTINFO);
  if (!info || IN6_IS_ADDR_MULTICAST(&info->ipi6_addr)) return {};
  return to_ip(info->ipi6_addr, IN6_IS_ADDR_LINKLOCAL(&info->ipi6_addr) ? info->ipi6_ifindex : 0);
}

}  // namespace

ReceiveBatch::ReceiveBatch() : storage_(new uint8_t[kCapacity * kSlotBytes]) {
  for (size_t i = 0; i < kCapacity; ++i) {
    vectors_[i] = {slot(i), kSlotBytes};
    msghdr& header = bare_[i].msg_hdr;
    header.msg_iov = &vectors_[i];
    header.msg_iovlen = 1;
    header.msg_control = envelopes_[i].control;
    header.msg_controllen = sizeof(Envelope::control);
    addressed_[i].msg_hdr = header;
    addressed_[i].msg_hdr.msg_name = &envelopes_[i].sender;
    addressed_[i].msg_hdr.msg_namelen = sizeof(Envelope::sender);
  }
}

size_t ReceiveBatch::read_addressed(int socket) {
  return std::max(read(socket, addressed_.data(), kCapacity), 0);
}

int ReceiveBatch::read_connected(int socket, size_t limit) {
  return read(socket, bare_.data(), std::min(limit, kCapacity));
}

int ReceiveBatch::read(int socket, mmsghdr* messages, size_t limit) {
  // The kernel has overwritten the sizes of the envelopes that it filled.
  for (int i = 0; i < count_; ++i) {
    latest_[i].msg_hdr.msg_namelen = sizeof(Envelope::sender);
    latest_[i].msg_hdr.msg_controllen = sizeof(Envelope::control);
  }
  latest_ = messages;
  count_ = raw::receive_many(socket, messages, limit);
  if (count_ > 0) clock_.synchronise();
  return count_;
}

Instant ReceiveBatch::arrived_at(size_t index) const {
  const auto stamp = find_control<timespec>(latest_[index].msg_hdr, SOL_SOCKET, SCM_TIMESTAMPNS);
  if (!stamp) return read_at();
  return clock_.to_instant(std::chrono::seconds(stamp->tv_sec) + Duration(stamp->tv_nsec));
}

Path ReceiveBatch::path(size_t index) const {
  const Address sender = Address::of(envelopes_[index].sender);
  return {sender, reply_address(addressed_[index].msg_hdr), sender};
}

}  // namespace snaprelay::net
