#include "link/connection.hpp"

namespace snaprelay::link {
namespace {

/// A quiet client keeps its NAT binding open, and learns within a second of a server's restart.
constexpr std::chrono::milliseconds kKeepAliveGap{500};
constexpr std::chrono::milliseconds kClientProbeGap{250};
/// The client's probes bring a link back; the server's only go to a client that may be gone.
constexpr std::chrono::seconds kServerProbeGap{1};
/// Stays within the bytes that the fragment overhead allows for.
constexpr int64_t kOldestAge = (1 << 21) - 1;

}  // namespace

void Connection::send_frame(Bytes frame, Instant now) {
  check_silence(now);
  if (silent_ || closed_ || !sender_.has_room()) return reporter_.drop(DropReason::peer_silent);
  outbound_cadence_.note(now);
  sender_.add(encoder_.encode(frame, sender_.next_id(), profiles_, now),
              mtu_ - kFragmentOverheadBytes - outbound_seal().overhead_bytes(), now);
}

bool Connection::poll(Instant now) {
  if (closed_) return false;
  if (const auto fragment = sender_.next_new()) {
    write_fragment(*fragment, now);
    return true;
  }
  if (next_deadline() > now) return false;
  check_silence(now);
  sender_.settle(now);
  if (announce_restart_at_ <= now) {
    write_notice(MessageType::restarted, now);
  } else if (control_deadline() <= now) {
    write_control(now);
  } else {
    return !silent_ && write_upkeep(now);
  }
  return true;
}

bool Connection::write_upkeep(Instant now) {
  if (const auto fragment = sender_.next_resend(now)) {
    write_fragment(*fragment, now);
  } else if (profiles_.next_chunk_at() <= now) {
    write_profile_chunk(now);
  } else if (encoder_.kept().wants_release() && next_release_at_ <= now) {
    write_notice(MessageType::release, now);
  } else {
    return false;
  }
  return true;
}

Instant Connection::next_deadline() const {
  if (closed_) return kNever;
  if (sender_.has_new()) return Instant{};
  Instant deadline =
      std::min({announce_restart_at_, control_deadline(), sender_.settle_deadline()});
  if (silent_) return deadline;
  if (waiting_since_ != kNever) deadline = std::min(deadline, waiting_since_ + kSilenceLimit);
  if (encoder_.kept().wants_release()) deadline = std::min(deadline, next_release_at_);
  return std::min({deadline, sender_.resend_deadline(), profiles_.next_chunk_at()});
}

void Connection::check_silence(Instant now) {
  if (waiting_since_ != kNever && now - waiting_since_ >= kSilenceLimit) silent_ = true;
}

Instant Connection::ping_deadline() const {
  if (is_server()) return silent_ ? last_asked_at_ + kServerProbeGap : kNever;
  // The first packet shows the server that its welcome arrived.
  if (!ever_asked_) return Instant{};
  return last_asked_at_ + (silent_ ? kClientProbeGap : kKeepAliveGap);
}

Instant Connection::control_deadline() const {
  const bool urgent = ack_query_ != 0 || undecodable_ != 0 || address_proof_ || owes_close_ ||
                      profiles_.owes_result();
  return urgent ? Instant{} : std::min(received_.ack_deadline(), ping_deadline());
}

bool Connection::needs_full_number() const {
  const uint64_t reach = uint64_t{1} << (widths(outbound_).number_bits - 1);
  return sent_.next_number() - sent_.newest_acked() >= reach - reach / 8;
}

void Connection::begin_packet(Header header, Instant stamped, Instant now) {
  header.has_ack = received_.owes_ack() && received_.short_ack_suffices();
  header.full_number = needs_full_number();
  header.id = static_cast<ConnectionId>(agreement_.terms.id);
  header.number = sent_.next_number();
  header.stamp = stamped.time_since_epoch() / widths(outbound_).stamp_unit;
  workspace_.packet.clear();
  Writer out(workspace_.packet);
  write_header(header, outbound_, out);
  header_bytes_ = workspace_.packet.size();
  if (header.has_ack) received_.write_short_ack(now, out);
}

void Connection::end_packet(Cargo cargo, bool wants_ack, Instant now) {
  outbound_seal().close(sent_.next_number(), header_bytes_, workspace_.packet);
  sent_.record(now, echo_of(workspace_.packet), cargo);
  if (!wants_ack) return;
  waiting_since_ = std::min(waiting_since_, now);
  // A shorter packet cannot be answered with a cookie, so it does not stand in for a ping.
  if (is_server() || workspace_.packet.size() >= kCookieReplyBytes) last_asked_at_ = now;
  ever_asked_ = true;
}

void Connection::write_fragment(const FrameSender::Fragment& fragment, Instant now) {
  FrameHead head = fragment.head;
  const PacketNumber number = sent_.next_number();
  const bool resend = number != head.id + head.fragment;
  if (fits_compact(head, number) && !needs_full_number()) {
    begin_packet({.frame_flags = frame_flags(head)}, fragment.frame_sent_at, now);
    Writer out(workspace_.packet);
    write_compact_head(head, outbound_, out);
    out.raw(fragment.piece);
  } else {
    const Duration unit = widths(outbound_).stamp_unit;
    if (resend) head.age = std::min<int64_t>((now - fragment.frame_sent_at) / unit, kOldestAge);
    begin_packet({.general = true}, fragment.frame_sent_at + head.age * unit, now);
    write_message(MessageType::frame, workspace_.packet, [&](Writer& out) {
      write_frame_head(head, number, outbound_, out);
      out.raw(fragment.piece);
    });
  }
  end_packet(fragment.cargo, true, now);
}

void Connection::write_profile_chunk(Instant now) {
  Cargo cargo{Cargo::Kind::profile_chunk, 0, profiles_.newest_epoch()};
  const size_t room_bytes = mtu_ - kFragmentOverheadBytes - outbound_seal().overhead_bytes();
  begin_packet({.general = true}, now, now);
  write_message(MessageType::profile_chunk, workspace_.packet, [&](Writer& out) {
    cargo.index = profiles_.write_chunk(room_bytes, now, sent_.timeout(), out);
  });
  end_packet(cargo, true, now);
}

void Connection::write_notice(MessageType type, Instant now) {
  const bool release = type == MessageType::release;
  const PacketNumber number = sent_.next_number();
  begin_packet({.general = true}, now, now);
  write_message(type, workspace_.packet, [&](Writer& out) {
    release ? encoder_.kept().write_release(number, out) : out.varint(first_number_);
  });
  (release ? next_release_at_ : announce_restart_at_) =
      now +
      (silent_ ? Duration(kServerProbeGap) : std::min<Duration>(sent_.timeout(), kClientProbeGap));
  end_packet({release ? Cargo::Kind::release : Cargo::Kind::restarted}, true, now);
}

void Connection::write_control(Instant now) {
  Buffer& packet = workspace_.packet;
  const auto write_number = [&](MessageType type, PacketNumber& number) {
    if (number != 0) write_message(type, packet, [&](Writer& out) { out.varint(number); });
    number = 0;
  };
  // An end that only listens still wants to know the round trip.
  const bool ping = silent_ || !ever_asked_ || now - last_asked_at_ >= kKeepAliveGap;
  begin_packet({.general = true}, now, now);
  if (received_.owes_ack()) {
    write_message(MessageType::long_ack, packet,
                  [&](Writer& out) { received_.write_long_ack(now, out); });
  }
  write_number(MessageType::ack_query, ack_query_);
  write_number(MessageType::undecodable, undecodable_);
  if (profiles_.owes_result()) {
    write_message(MessageType::profile_result, packet,
                  [&](Writer& out) { profiles_.write_result(out); });
  }
  if (const auto proof = std::exchange(address_proof_, std::nullopt)) {
    write_message(MessageType::address_proof, packet, [&](Writer& out) { out.u64(*proof); });
  }
  if (ping) {
    // Padded, so that the packet is no shorter than the cookie with which a server may answer it.
    write_message(MessageType::ping, packet, [](Writer& out) { out.u8(0); });
  }
  if (std::exchange(owes_close_, false)) {
    write_message(MessageType::close, packet, [](Writer&) {});
    closed_ = true;
  }
  end_packet({}, ping, now);
}

}  // namespace snaprelay::link
