#include "net/receive_batch.hpp"

#include <cstring>

#include "net/raw_calls.hpp"

namespace snaprelay::net {
namespace {

template <typename Info>
Info control_data(const cmsghdr* control) {
  Info info;
  std::memcpy(&info, CMSG_DATA(control), sizeof info);
  return info;
}

Ip reply_address(msghdr message) {
  Ip local;
  for (cmsghdr* item = CMSG_FIRSTHDR(&message); item != nullptr;
       item = CMSG_NXTHDR(&message, item)) {
    // Preferred on a dual-stack socket, since for a broadcast it names an address of our own.
    if (item->cmsg_level == IPPROTO_IP && item->cmsg_type == IP_PKTINFO) {
      return to_ip(control_data<in_pktinfo>(item).ipi_spec_dst);
    }
    if (item->cmsg_level == IPPROTO_IPV6 && item->cmsg_type == IPV6_PKTINFO) {
      const auto info = control_data<in6_pktinfo>(item);
      if (IN6_IS_ADDR_MULTICAST(&info.ipi6_addr)) continue;
      local = to_ip(info.ipi6_addr, IN6_IS_ADDR_LINKLOCAL(&info.ipi6_addr) ? info.ipi6_ifindex : 0);
    }
  }
  return local;
}

}  // namespace

ReceiveBatch::ReceiveBatch() : storage_(new uint8_t[kCapacity * kSlotBytes]) {
  for (size_t i = 0; i < kCapacity; ++i) {
    vectors_[i] = {slot(i), kSlotBytes};
    addressed_[i].msg_hdr = bare_[i].msg_hdr = {.msg_iov = &vectors_[i], .msg_iovlen = 1};
    addressed_[i].msg_hdr.msg_name = &envelopes_[i].sender;
    addressed_[i].msg_hdr.msg_control = envelopes_[i].control;
  }
}

size_t ReceiveBatch::read_addressed(int socket) {
  for (size_t i = 0; i < used_envelopes_; ++i) {
    addressed_[i].msg_hdr.msg_namelen = sizeof(Envelope::sender);
    addressed_[i].msg_hdr.msg_controllen = sizeof(Envelope::control);
  }
  latest_ = addressed_.data();
  used_envelopes_ = std::max(raw::receive_many(socket, latest_, kCapacity), 0);
  return used_envelopes_;
}

int ReceiveBatch::read_connected(int socket, size_t limit) {
  latest_ = bare_.data();
  if (limit > 1) return raw::receive_many(socket, latest_, std::min(limit, kCapacity));
  const ssize_t size = raw::receive(socket, slot(0), kSlotBytes);
  latest_->msg_len = size;
  return size < 0 ? -1 : 1;
}

Path ReceiveBatch::path(size_t index) const {
  const Address sender = Address::of(envelopes_[index].sender);
  return {sender, reply_address(addressed_[index].msg_hdr), sender};
}

}  // namespace snaprelay::net
