#include "link/stream/stream.hpp"

#include <algorithm>

#include "base/assert.hpp"

namespace snaprelay::link {
namespace {

/// In stamp units. It stays within the bytes that the fragment overhead allows for.
constexpr int64_t kOldestAge = (1 << 21) - 1;
/// A frame that waited longer states its age. As the packet's stamp, its time could lie so far from
/// that of the packets around it that the peer would expand the low bits wrongly.
constexpr std::chrono::milliseconds kOldestStamp{250};

}  // namespace

Stream::Stream(Transport& transport, const ReceiveLimits& limits, Epoch newest_epoch,
               Workspace& workspace, Reporter& reporter)
    : profiles(newest_epoch),
      encoder(transport.outbound(), limits.reference_bytes, workspace, reporter,
              transport.agreement().codec_version()),
      sender(encoder, transport.sent, workspace, reporter),
      receiver(transport.inbound(), limits, workspace, reporter,
               transport.agreement().codec_version()),
      transport_(transport),
      reporter_(reporter) {
  if (transport.outbound() == Direction::to_client) {
    profile_sender = std::make_unique<ProfileSender>(profiles);
  } else {
    profile_receiver = std::make_unique<ProfileReceiver>(profiles);
  }
}

StreamRepair& Stream::repair() {
  if (!repair_) repair_ = std::make_unique<StreamRepair>(transport_, reporter_);
  return *repair_;
}

void Stream::set_repair(bool enabled) {
  reporter_.stats.repairing = enabled;
  if (enabled == transport_.repair_form()) return;
  transport_.set_repair_form(enabled);
  encoder.set_repair(enabled);
  sender.set_repair_allowance(enabled ? kRepairHorizon : Duration{});
  receiver.set_repair(enabled);
}

void Stream::send_frame(Bytes frame, Instant sent_at, Instant now) {
  transport_.ack_timer.on_frame_sent(now);
  if (transport_.repair_form()) {
    encoder.chains().allow(repair().sender.policy().may_chain(now), transport_.sent.timeout());
  }
  sender.add(encoder.encode(frame, sender.next_id(), profiles, now), piece_bytes(), sent_at, now);
}

bool Stream::write_new(Instant now) {
  const std::optional<FrameSender::Fragment> fragment = sender.next_new();
  if (fragment) write_fragment(*fragment, now);
  return fragment.has_value();
}

bool Stream::write_upkeep(Instant now) {
  if (repair_deadline() <= now && repair_->write_rows_alone(mtu_, now)) return true;
  if (const auto fragment = sender.next_resend(now)) {
    write_fragment(*fragment, now);
  } else if (chunk_deadline() <= now) {
    write_profile_chunk(now);
  } else if (release_deadline() <= now) {
    write_release(now);
  } else {
    return false;
  }
  return true;
}

Instant Stream::upkeep_deadline() const {
  return std::min(
      {repair_deadline(), sender.resend_deadline(), chunk_deadline(), release_deadline()});
}

Instant Stream::chunk_deadline() const {
  return profile_sender ? profile_sender->next_chunk_at() : kNever;
}

Instant Stream::release_deadline() const {
  return encoder.kept().wants_release() ? next_release_at_ : kNever;
}

void Stream::write_fragment(const FrameSender::Fragment& fragment, Instant now) {
  FrameHead head = fragment.head;
  const Direction outbound = transport_.outbound();
  const PacketNumber number = transport_.sent.next_number();
  SNAPRELAY_ASSERT(head.id <= highest_frame_id(number));
  const bool aged = fragment.resend || now - fragment.frame_sent_at > kOldestStamp;
  const Duration unit = widths(outbound).stamp_unit;
  if (aged) head.age = std::min<int64_t>((now - fragment.frame_sent_at) / unit, kOldestAge);
  const Instant stamped = fragment.frame_sent_at + head.age * unit;
  if (transport_.repair_form() || head.chained) {
    repair().write_piece(head, fragment.piece, stamped, receiver.late(), mtu_, now);
  } else if (!aged && fits_compact(head, number) && !transport_.needs_full_number()) {
    transport_.begin_packet({.frame_flags = frame_flags(head)}, stamped, now);
    Writer out(transport_.packet());
    write_compact_head(head, outbound, out);
    out.raw(fragment.piece);
  } else {
    transport_.begin_packet({.general = true}, stamped, now);
    write_message(MessageType::frame, transport_.packet(), [&](Writer& out) {
      write_frame_head(head, number, outbound, out);
      out.raw(fragment.piece);
    });
  }
  transport_.end_packet(fragment.contents, true, now);
}

void Stream::write_profile_chunk(Instant now) {
  SentContents contents{SentContents::Kind::profile_chunk, 0, profiles.newest_epoch()};
  transport_.begin_packet({.general = true}, now, now);
  write_message(MessageType::profile_chunk, transport_.packet(), [&](Writer& out) {
    contents.index =
        profile_sender->write_chunk(piece_bytes(), now, transport_.sent.timeout(), out);
  });
  transport_.end_packet(contents, true, now);
}

void Stream::write_release(Instant now) {
  transport_.begin_packet({.general = true}, now, now);
  write_message(MessageType::release, transport_.packet(), [&](Writer& out) {
    encoder.kept().write_release(transport_.sent.next_number(), out);
  });
  next_release_at_ = now + transport_.notice_gap();
  transport_.end_packet({SentContents::Kind::release}, true, now);
}

void Stream::on_ack(const Ack& ack, Instant now) {
  if (!repair_) return;
  if (const PacketNumber newest = transport_.sent.newest_in(ack)) {
    repair_->sender.on_ack(ack, newest, now);
  }
}

void Stream::on_acked(PacketNumber number, const SentContents& contents, Instant now) {
  if (contents.kind == SentContents::Kind::fragment) {
    sender.on_acked(contents);
  } else if (contents.kind == SentContents::Kind::profile_chunk) {
    profile_sender->on_chunk_acked(contents.owner, contents.index, now);
  } else if (contents.kind == SentContents::Kind::release) {
    encoder.kept().on_release_acked(number);
  }
}

void Stream::on_peer_restarted(PacketNumber first, Instant now) {
  encoder.on_peer_restarted();
  sender.unpin_all();
  receiver.on_peer_restarted(highest_frame_id(first), now);
  // If the first notice was lost, the profile may already be one from after the restart.
  if (profile_receiver && profile_receiver->completed_by() >= first) return;
  profiles.activate(0);
  if (profile_sender) profile_sender->start_over();
}

size_t Stream::memory_bytes() const {
  return (profile_receiver ? profile_receiver->memory_bytes() : 0) + encoder.memory_bytes() +
         (repair_ ? repair_->memory_bytes() : 0) + sender.memory_bytes() + receiver.memory_bytes();
}

}  // namespace snaprelay::link
