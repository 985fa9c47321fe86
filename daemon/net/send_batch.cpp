#include "net/send_batch.hpp"

#include <netinet/udp.h>

#include <cstring>

#include "metrics/route_metrics.hpp"
#include "net/dont_fragment.hpp"
#include "net/error_queue.hpp"
#include "net/raw_calls.hpp"

namespace snaprelay::net {
namespace {

constexpr size_t kBatchMessages = 64;
constexpr size_t kBatchBytes = 128 << 10;
/// The kernel's UDP_MAX_SEGMENTS.
constexpr size_t kMaxSegments = 64;
/// Each failure takes one ICMP error off the socket, and another may come in between.
constexpr int kSendTries = 3;

/// The socket's own queue, or the device's.
bool is_full_queue(int error) { return error == EAGAIN || error == ENOBUFS; }

template <typename Value>
void append_control(msghdr& header, int level, int type, const Value& value) {
  uint8_t* end = static_cast<uint8_t*>(header.msg_control) + header.msg_controllen;
  // By name, since musl has padding among the fields.
  cmsghdr item{};
  item.cmsg_len = CMSG_LEN(sizeof value);
  item.cmsg_level = level;
  item.cmsg_type = type;
  std::memset(end, 0, CMSG_SPACE(sizeof value));
  std::memcpy(end, &item, sizeof item);
  std::memcpy(end + CMSG_LEN(0), &value, sizeof value);
  header.msg_controllen += CMSG_SPACE(sizeof value);
}

void append_source(msghdr& header, const Ip& from) {
  const SocketAddress own = Address{from}.to_socket();
  if (from.is_v4()) {
    append_control(header, IPPROTO_IP, IP_PKTINFO, in_pktinfo{.ipi_spec_dst = own.v4.sin_addr});
  } else {
    append_control(header, IPPROTO_IPV6, IPV6_PKTINFO, in6_pktinfo{own.v6.sin6_addr, from.scope});
  }
}

}  // namespace

void SendBatch::add(const Outgoing& datagram, const Path* path, Bytes prefix) {
  if (datagram.probe) send();
  const size_t size = prefix.size() + datagram.bytes.size();
  Message message{bytes_.size(), size, datagram.segmentable ? size : 0, 1, datagram.received_at};
  if (path != nullptr) {
    message.to = path->remote;
    message.from = path->local;
  }
  if (!prefix.empty()) Writer(bytes_).raw(prefix);
  Writer(bytes_).raw(datagram.bytes);
  if (datagram.probe) return send_probe(message);
  if (!extend_last(message)) messages_.push_back(message);
  if (messages_.size() == kBatchMessages || bytes_.size() >= kBatchBytes) send();
}

// Segments are all of one size, but for a shorter last one.
bool SendBatch::extend_last(const Message& next) {
  if (next.segment_bytes == 0 || messages_.empty() || !segmentation_works_) return false;
  Message& last = messages_.back();
  if (next.size_bytes > last.segment_bytes || last.to != next.to || last.from != next.from ||
      last.size_bytes != last.segments * last.segment_bytes || last.segments == kMaxSegments ||
      last.size_bytes + next.size_bytes > kMaxFrameBytes) {
    return false;
  }
  last.size_bytes += next.size_bytes;
  ++last.segments;
  return true;
}

msghdr SendBatch::address(const Message& message, Envelope& envelope) {
  envelope.vector = {bytes_.data() + message.offset_bytes, message.size_bytes};
  msghdr header{.msg_iov = &envelope.vector, .msg_iovlen = 1, .msg_control = envelope.control};
  if (direction_ == Direction::to_client) {
    envelope.to = message.to.to_socket();
    header.msg_name = &envelope.to;
    header.msg_namelen = envelope.to.size();
    if (message.from != Ip{}) append_source(header, message.from);
  }
  if (message.segments > 1) {
    append_control(header, SOL_UDP, UDP_SEGMENT, static_cast<uint16_t>(message.segment_bytes));
  }
  return header;
}

void SendBatch::send() {
  if (messages_.empty()) return;
  if (headers_.size() < messages_.size()) {
    headers_.resize(messages_.size());
    envelopes_.resize(messages_.size());
  }
  for (size_t i = 0; i < messages_.size(); ++i) {
    headers_[i].msg_hdr = address(messages_[i], envelopes_[i]);
  }
  for (size_t next = 0; next < messages_.size();) {
    const int sent = send_from(next);
    if (sent <= 0) {
      recover(messages_[next++], errno);
      continue;
    }
    const Instant now = std::chrono::steady_clock::now();
    for (int i = 0; i < sent; ++i) count_sent(messages_[next++], now);
  }
  messages_.clear();
  bytes_.clear();
}

int SendBatch::send_from(size_t first) {
  const msghdr& header = headers_[first].msg_hdr;
  const size_t count = messages_.size() - first;
  if (count > 1 || header.msg_controllen != 0) {
    return raw::send_many(socket_, &headers_[first], count);
  }
  // The kernel has less to copy in for this call.
  return raw::send(socket_, header) < 0 ? -1 : 1;
}

// The error may be an earlier datagram's, from ICMP: the server may be back, and on a listener it
// was another client's. And a path that cannot take segments can still take them one by one. So
// each is tried again, unless a queue was full.
void SendBatch::recover(const Message& message, int error) {
  const bool queue_full = is_full_queue(error);
  Message piece = message;
  piece.segments = 1;
  for (size_t i = 0; i < message.segments; ++i) {
    const size_t done_bytes = i * message.segment_bytes;
    piece.offset_bytes = message.offset_bytes + done_bytes;
    piece.size_bytes =
        i + 1 < message.segments ? message.segment_bytes : message.size_bytes - done_bytes;
    if (const int failure = queue_full ? error : send_alone(piece); failure != 0) {
      count_failure(failure);
      continue;
    }
    count_sent(piece, std::chrono::steady_clock::now());
    // A bad address gives EINVAL too, but then a single datagram fails as well.
    if (message.segments > 1 && (error == EIO || error == EINVAL)) segmentation_works_ = false;
  }
}

// A probe that is too large for the interface is as good as lost, and the game has lost nothing.
void SendBatch::send_probe(const Message& message) {
  const DontFragment guard(socket_);
  if (guard.holds() && send_alone(message) == 0)
    count_sent(message, std::chrono::steady_clock::now());
  bytes_.clear();
}

int SendBatch::send_alone(const Message& message) {
  Envelope envelope;
  const msghdr header = address(message, envelope);
  for (int tries = 1;; ++tries) {
    if (sendmsg(socket_, &header, 0) >= 0) return 0;
    if (tries == kSendTries || !is_refusal(errno)) return errno;
  }
}

void SendBatch::count_sent(const Message& message, Instant now) {
  metrics_->datagrams_sent[direction_].add(message.segments);
  if (message.received_at != kNever) metrics_->processing.observe(now - message.received_at);
}

void SendBatch::count_failure(int error) {
  failed_ |= error != EMSGSIZE && !is_full_queue(error);
  if (error == EMSGSIZE) {
    metrics_->drop(link::DropReason::oversize);
  } else if (is_full_queue(error)) {
    metrics_->drop(metrics::DropReason::send_queue_full);
  } else if (direction_ == Direction::to_server && is_refusal(error)) {
    metrics_->drop(metrics::DropReason::upstream_unreachable);
    refused_ = true;
  } else {
    metrics_->drop(metrics::DropReason::send_error);
  }
}

}  // namespace snaprelay::net
