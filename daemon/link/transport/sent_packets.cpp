#include "link/transport/sent_packets.hpp"

namespace snaprelay::link {
namespace {

/// Bounds the memory that a peer which never ACKs can hold.
constexpr size_t kMaxLoggedPackets = 8192;
/// Bounds the work that a forged reset can cause.
constexpr uint64_t kEchoSearchPackets = 1024;

}  // namespace

void SentPackets::record(Instant now, uint32_t echo, SentContents contents) {
  if (log_.size() == kMaxLoggedPackets) log_.pop();
  log_.push({now, contents, echo});
}

PacketNumber SentPackets::find_echo(uint32_t echo) const {
  const uint64_t count = std::min<uint64_t>(log_.size(), kEchoSearchPackets);
  for (PacketNumber number = log_.end() - count; number < log_.end(); ++number) {
    if (log_[number].echo == echo) return number;
  }
  return {};
}

PacketNumber SentPackets::newest_in(const Ack& ack) const {
  const auto back = static_cast<uint16_t>(log_.end().value - 1 - ack.newest_low);
  return back < log_.size() ? log_.end() - 1 - back : PacketNumber{};
}

SentPackets::AckOutcome SentPackets::note_ack(const Ack& ack, PacketNumber newest,
                                              Instant arrived_at, Reporter& reporter) {
  if (newest <= newest_acked_) return {};
  newest_acked_ = newest;
  if (ack.wait) {
    const Duration sample = std::max(arrived_at - log_[newest].sent_at - *ack.wait, Duration{});
    rtt_.add(sample);
    reporter.rtt(sample, rtt_.smoothed());
  }

  AckOutcome outcome{.advanced = true};
  const PacketNumber gap_end = newest - std::min<uint64_t>(newest.value, 8 * ack.bitmap.size());
  for (PacketNumber n = std::max(covered_ + 1, log_.first()); n < gap_end; ++n) {
    if (log_[n].contents.kind == SentContents::Kind::fragment) {
      outcome.gap_from = n;
      break;
    }
  }
  covered_ = newest;
  return outcome;
}

void SentPackets::trim(uint64_t first_open_frame) {
  // The newest ACKed packet stays, so that a longer repeat of its ACK can be read.
  while (!log_.empty() && log_.first() < newest_acked_) {
    const SentContents& contents = log_[log_.first()].contents;
    if (contents.kind == SentContents::Kind::fragment && contents.owner >= first_open_frame) break;
    log_.pop();
  }
}

}  // namespace snaprelay::link
