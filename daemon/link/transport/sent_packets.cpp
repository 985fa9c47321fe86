#include "link/transport/sent_packets.hpp"

#include "link/transport/received_packets.hpp"

namespace snaprelay::link {
namespace {

constexpr size_t kMaxLoggedPackets = 8192;
constexpr uint64_t kEchoSearchPackets = 1024;
constexpr std::chrono::milliseconds kFirstTimeout{500};
constexpr std::chrono::milliseconds kTimerSlack{10};
/// A peer can claim any round trip by holding its ACKs back.
constexpr std::chrono::seconds kLongestTimeout{5};

}  // namespace

Duration SentPackets::timeout() const {
  if (!rtt_) return kFirstTimeout;
  const Duration margin = std::max<Duration>(4 * rtt_deviation_, kTimerSlack);
  return std::min<Duration>(*rtt_ + margin + kMaxAckWait, kLongestTimeout);
}

void SentPackets::record(Instant now, uint32_t echo, Cargo cargo) {
  if (log_.size() == kMaxLoggedPackets) log_.pop();
  log_.push({now, cargo, echo});
}

PacketNumber SentPackets::find_echo(uint32_t echo) const {
  const uint64_t count = std::min<uint64_t>(log_.size(), kEchoSearchPackets);
  for (PacketNumber number = log_.end() - count; number < log_.end(); ++number) {
    if (log_[number].echo == echo) return number;
  }
  return 0;
}

PacketNumber SentPackets::newest_in(const Ack& ack) const {
  const auto back = static_cast<uint16_t>(log_.end() - 1 - ack.newest_low);
  return back < log_.size() ? log_.end() - 1 - back : 0;
}

SentPackets::AckOutcome SentPackets::note_ack(const Ack& ack, PacketNumber newest, Instant now,
                                              Reporter& reporter) {
  if (newest <= newest_acked_) return {};
  newest_acked_ = newest;
  if (ack.wait) {
    const Duration sample = std::max(now - log_[newest].sent_at - *ack.wait, Duration{});
    const Duration error = sample - rtt_.value_or(sample);
    rtt_deviation_ += rtt_ ? (std::chrono::abs(error) - rtt_deviation_) / 4 : sample / 2;
    rtt_ = rtt_.value_or(sample) + error / 8;
    reporter.rtt(sample, *rtt_);
  }

  AckOutcome outcome{.advanced = true};
  const PacketNumber gap_end = newest - std::min<uint64_t>(newest, 8 * ack.bitmap.size());
  for (PacketNumber n = std::max(covered_ + 1, log_.first()); n < gap_end; ++n) {
    if (log_[n].cargo.kind == Cargo::Kind::fragment) {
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
    const Cargo& cargo = log_[log_.first()].cargo;
    if (cargo.kind == Cargo::Kind::fragment && cargo.owner >= first_open_frame) break;
    log_.pop();
  }
}

}  // namespace snaprelay::link
