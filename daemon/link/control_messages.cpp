#include "link/control_messages.hpp"

#include <algorithm>
#include <utility>

namespace snaprelay::link {

void ControlMessages::announce_restart() {
  announce_restart_at_ = {};
  repeat_late_policy();
}

void ControlMessages::set_drop_late(bool drop) {
  if (std::exchange(drop_late_, drop) != drop) repeat_late_policy();
}

void ControlMessages::repeat_late_policy() {
  if (transport_.outbound() != Direction::to_client) return;
  if (!transport_.agreement().version().late_policy) return;
  late_policy_at_ = {};
  late_policy_from_ = transport_.sent.next_number();
}

void ControlMessages::on_acked(PacketNumber number, const SentContents& contents) {
  const bool restarted = contents.kind == SentContents::Kind::restarted;
  if ((restarted || contents.kind == SentContents::Kind::late_policy) &&
      number >= late_policy_from_) {
    late_policy_at_ = kNever;
  }
  if (restarted) announce_restart_at_ = kNever;
}

Instant ControlMessages::deadline() const {
  if (ack_query_ || undecodable_ || address_proof_ || owes_close_ || owes_profile_result() ||
      owes_probes_lost()) {
    return Instant{};
  }
  return std::min({announce_restart_at_, late_policy_at_, transport_.received.ack_deadline(),
                   transport_.liveness.ping_deadline(), path_ping_deadline()});
}

bool ControlMessages::write(Instant now) {
  if (deadline() > now) return false;
  if (announce_restart_at_ <= now || late_policy_at_ <= now) {
    write_notices(now);
  } else {
    write_owed(now);
  }
  return true;
}

// In one packet, since after a restart thousands of links owe both.
void ControlMessages::write_notices(Instant now) {
  const bool restarted = announce_restart_at_ != kNever;
  transport_.begin_packet({.general = true}, now, now);
  if (restarted) {
    write_message(MessageType::restarted, transport_.packet(),
                  [&](Writer& out) { out.varint(first_number_.value); });
    announce_restart_at_ = now + transport_.notice_gap();
  }
  if (late_policy_at_ != kNever) {
    write_message(MessageType::late_policy, transport_.packet(),
                  [&](Writer& out) { out.u8(drop_late_ ? 1 : 0); });
    late_policy_at_ = now + transport_.notice_gap();
  }
  using Kind = SentContents::Kind;
  transport_.end_packet({restarted ? Kind::restarted : Kind::late_policy}, true, now);
}

void ControlMessages::write_owed(Instant now) {
  Buffer& packet = transport_.packet();
  const auto write_serial = [&](MessageType type, auto& serial) {
    if (serial) write_message(type, packet, [&](Writer& out) { out.varint(serial.value); });
    serial = {};
  };
  const bool ping = transport_.liveness.wants_ping(now) || path_ping_deadline() <= now;
  transport_.begin_packet({.general = true, .wide_ack = true}, now, now);
  if (transport_.received.owes_ack()) {
    write_message(MessageType::long_ack, packet,
                  [&](Writer& out) { transport_.received.write_long_ack(now, out); });
  }
  write_serial(MessageType::ack_query, ack_query_);
  write_serial(MessageType::undecodable, undecodable_);
  if (owes_profile_result()) {
    write_message(MessageType::profile_result, packet,
                  [&](Writer& out) { stream_.profile_receiver->write_result(out); });
  }
  if (const auto proof = std::exchange(address_proof_, std::nullopt)) {
    write_message(MessageType::address_proof, packet, [&](Writer& out) { out.u64(*proof); });
  }
  if (owes_probes_lost()) {
    probes_lost_told_ = transport_.path.probes_lost();
    write_message(MessageType::probes_lost, packet,
                  [&](Writer& out) { out.varint(probes_lost_told_); });
  }
  if (ping) {
    transport_.path.on_ping_sent(now);
    // Padded, so that the packet is no shorter than the cookie with which a server may answer it.
    write_message(MessageType::ping, packet, [](Writer& out) { out.u8(0); });
  }
  if (std::exchange(owes_close_, false)) {
    write_message(MessageType::close, packet, [](Writer&) {});
    closed_ = true;
  }
  transport_.end_packet({}, ping, now);
}

}  // namespace snaprelay::link
