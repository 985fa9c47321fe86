#include "link/stream/stream.hpp"

#include <algorithm>

#include "base/assert.hpp"

namespace snaprelay::link {

Stream::Stream(Transport& transport, const ReceiveLimits& limits, Epoch newest_epoch,
               Workspace& workspace, Reporter& reporter)
    : profiles(newest_epoch),
      encoder(transport.outbound(), limits.reference_bytes, workspace, reporter,
              transport.agreement().codec_version()),
      sender(encoder, transport, workspace, reporter),
      receiver(transport.inbound(), limits, workspace, reporter,
               transport.agreement().codec_version()),
      transport_(transport),
      reporter_(reporter),
      workspace_(workspace),
      room_(transport) {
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
  if (!transport_.path.rate().limited() && !has_queued()) {
    queue_.reset();
    return code_frame(frame, sent_at, now);
  }
  if (!queue_)
    queue_ = std::make_unique<FrameQueue>(transport_.outbound(), transport_.path, workspace_);
  queue_->push(frame, profiles.profile(profiles.active_epoch()).get(), sent_at, now);
}

void Stream::code_frame(Bytes frame, Instant sent_at, Instant now) {
  if (transport_.repair_form()) {
    RepairPolicy& policy = repair().sender.policy();
    const SendRate& rate = transport_.path.rate();
    if (rate.limited() || (policy.rows_are_costly() && rate.queue_grows()))
      policy.on_congestion(now);
    encoder.chains().allow(policy.may_chain(now), transport_.sent.timeout());
  }
  if (sender.add(encoder.encode(frame, sender.next_id(), profiles, now), sent_at, now)) {
    transport_.path.on_frame_split();
  }
}

bool Stream::write_queued(Instant now) {
  if (!has_queued()) return false;
  const FrameQueue::Next next = queue_->pop(now);
  code_frame(next.frame, next.sent_at, now);
  return write_new(now);
}

bool Stream::write_new(Instant now) {
  const std::optional<FrameSender::Fragment> fragment = sender.next_new(now);
  if (fragment) write_fragment(*fragment, now);
  return fragment.has_value();
}

bool Stream::write_upkeep(Instant now) {
  if (repair_deadline() <= now && repair_->write_rows_alone(transport_.path.mtu(), now))
    return true;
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
  if (!profile_sender) return kNever;
  return std::max(profile_sender->next_chunk_at(), transport_.path.background_deadline());
}

Instant Stream::release_deadline() const {
  return encoder.kept().wants_release() ? next_release_at_ : kNever;
}

void Stream::write_fragment(const FrameSender::Fragment& fragment, Instant now) {
  FrameHead head = fragment.head;
  const Direction outbound = transport_.outbound();
  const PacketNumber number = transport_.sent.next_number();
  SNAPRELAY_ASSERT(head.id <= highest_frame_id(number));
  const size_t body_bytes = room_.body_bytes(head, fragment.piece.size(), number, fragment.aged);
  const Duration unit = widths(outbound).stamp_unit;
  if (fragment.aged)
    head.age = std::min<int64_t>((now - fragment.frame_sent_at) / unit, kOldestAge);
  const Instant stamped = fragment.frame_sent_at + head.age * unit;
  if (transport_.repair_form() || head.chained) {
    repair().write_piece(head, fragment.piece, stamped, receiver.peers_late(),
                         transport_.path.mtu(), now);
  } else if (room_.goes_compact(head, number, fragment.aged)) {
    transport_.begin_packet({.frame_flags = frame_flags(head)}, stamped, now, body_bytes);
    Writer out(transport_.packet());
    write_compact_head(head, outbound, out);
    out.raw(fragment.piece);
  } else {
    transport_.begin_packet({.general = true}, stamped, now, body_bytes);
    write_message(MessageType::frame, transport_.packet(), [&](Writer& out) {
      write_frame_head(head, number, outbound, out);
      out.raw(fragment.piece);
    });
  }
  transport_.end_packet(fragment.contents, true, now);
}

void Stream::write_profile_chunk(Instant now) {
  profile_sender->fit_chunks(room_.piece_bytes());
  SentContents contents{SentContents::Kind::profile_chunk, 0, profiles.newest_epoch()};
  transport_.begin_packet({.general = true}, now, now);
  write_message(MessageType::profile_chunk, transport_.packet(), [&](Writer& out) {
    contents.index = profile_sender->write_chunk(now, transport_.sent.timeout(), out);
  });
  transport_.end_packet(contents, true, now);
  transport_.path.on_background_sent(transport_.packet().size(), now);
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

void Stream::on_acked(PacketNumber number, const SentContents& contents) {
  if (contents.kind == SentContents::Kind::fragment) {
    sender.on_acked(contents);
  } else if (contents.kind == SentContents::Kind::profile_chunk) {
    profile_sender->on_chunk_acked(contents.owner, contents.index);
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
         (repair_ ? repair_->memory_bytes() : 0) + (queue_ ? queue_->memory_bytes() : 0) +
         sender.memory_bytes() + receiver.memory_bytes();
}

}  // namespace snaprelay::link
