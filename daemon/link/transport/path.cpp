#include "link/transport/path.hpp"

namespace snaprelay::link {

void Path::set_mtu_ceiling(size_t ceiling) {
  mtu_.set_ceiling(ceiling);
  publish();
}

void Path::on_frame_shed(Instant now) {
  rate_.on_frame_shed(now);
  ++reporter_.stats.congestion_drops;
  reporter_.drop(DropReason::congestion);
}

void Path::on_sent(size_t bytes, bool probe, Instant now) {
  if (bytes > kMinMtu) {
    last_large_ = flight_.next_number();
    unanswered_since_ = std::min(unanswered_since_, now);
  }
  if (!probe) mtu_.on_sent(bytes, now);
  flight_.record(bytes, probe, rate_.on_sent(bytes, now), now);
}

void Path::on_ack(PacketNumber newest, const Ack& ack, Duration ack_sent_at, Instant arrived_at) {
  if (!flight_.holds(newest)) return;
  losses_.note_ack(ack, newest, flight_, reporter_.stats);
  const PacketNumber before = flight_.newest_arrived();
  flight_.handle_ack(newest, ack, [&](PacketNumber number, const FlightLog::Packet& packet) {
    mtu_.on_arrived(number, packet.bytes, packet.probe, arrived_at);
  });
  if (newest > before) {
    pinged_ = false;
    unanswered_since_ = newest >= last_large_ ? kNever : flight_[newest + 1].sent_at;
    if (newest - before > ack.reach() + 1) rate_.on_acks_lost();
    if (ack.wait) {
      const Duration rtt = std::max(arrived_at - flight_[newest].sent_at - *ack.wait, Duration{});
      measure(newest, rtt, ack_sent_at - *ack.wait, arrived_at);
    }
  }
  detect_losses(arrived_at);
}

void Path::measure(PacketNumber number, Duration rtt, Duration arrived_at, Instant now) {
  const FlightLog::Packet& packet = flight_[number];
  const Duration one_way = arrived_at - packet.sent_at.time_since_epoch();
  const Delivery delivery{.number = number,
                          .sent_at = packet.sent_at,
                          .arrived_at = arrived_at,
                          .round_trip = rtt,
                          .delay = queue_delay_.add(rtt, one_way, now),
                          .bytes = packet.bytes + kNetworkHeaderBytes + packet.expected.bytes_ahead,
                          .sent_bytes = packet.sent_bytes,
                          .arrived_bytes = flight_.arrived_bytes()};
  queue_delay_.rebase(rate_.on_delivery(delivery, now));
  background_.on_delivery(delivery, now);
  mtu_.on_delay(packet.bytes, delivery.delay);
}

void Path::detect_losses(Instant now) {
  flight_.detect_losses(rtt_.timeout(), now, [&](PacketNumber number, const auto& packet) {
    if (packet.fate == FlightLog::Packet::Fate::unreported) {
      if (packet.probe) mtu_.on_probe_unreported(number);
      return;
    }
    if (packet.probe) {
      ++probes_lost_;
      return mtu_.on_probe_lost(number, packet.bytes);
    }
    if (!flight_.size_passed_after(number)) mtu_.on_large_packet_lost(packet.bytes);
  });
  publish();
}

std::optional<size_t> Path::next_probe(Instant now) {
  if (probe_deadline() > now) return std::nullopt;
  const std::optional<size_t> bytes = mtu_.next_probe(flight_.next_number(), rtt_.timeout(), now);
  round_needs_ping_ = bytes && mtu_.round_is_out();
  publish();
  return bytes;
}

Instant Path::ping_deadline() const {
  if (round_needs_ping_) return Instant{};
  // A burst of loss also leaves large packets unanswered, and is over within this.
  constexpr Duration kLossBurst = std::chrono::milliseconds(150);
  // The ping or its ACK may be lost, and a later ACK reaches only some packets back.
  constexpr Duration kPingRepeat = std::chrono::milliseconds(100);
  if (unanswered_since_ == kNever) return kNever;
  return unanswered_since_ + (pinged_ ? kPingRepeat : rtt_.timeout() + kLossBurst);
}

void Path::on_ping_sent(Instant now) {
  round_needs_ping_ = false;
  pinged_ = unanswered_since_ != kNever;
  if (pinged_) unanswered_since_ = now;
}

void Path::publish() {
  Stats& stats = reporter_.stats;
  stats.mtu = mtu_.mtu();
  stats.path_mtu = mtu_.limit();
  stats.send_limit_bytes_per_second = static_cast<uint64_t>(rate_.bytes_per_second());
}

}  // namespace snaprelay::link
