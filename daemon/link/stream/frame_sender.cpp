#include "link/stream/frame_sender.hpp"

#include <algorithm>
#include <utility>

#include "base/assert.hpp"

namespace snaprelay::link {
namespace {

/// These two bound memory if the peer never ACKs, or the caller never polls.
constexpr size_t kMaxOpenFrames = 4096;
constexpr size_t kMaxUnsentFrames = 1024;
/// At 5% loss, three tries leave about one last frame in 8,000 missing.
constexpr int kTailResends = 2;
/// Enough for the largest frame to get through a path that loses every second packet.
constexpr int kRepairRounds = 24;
/// The wait between rounds grows from one timeout to two in this many steps.
constexpr int kBackoffSteps = 4;
/// How much later than its successors a frame may arrive before it counts as lost.
constexpr std::chrono::milliseconds kReorderAllowance{200};

}  // namespace

bool FrameSender::has_room() const { return frames_.end() - first_unsent_ < kMaxUnsentFrames; }

bool FrameSender::add(const FrameEncoder::Encoded& encoded, Instant sent_at, Instant now) {
  SNAPRELAY_ASSERT(has_room() && encoded.head.id == next_id());
  if (frames_.size() == kMaxOpenFrames) resolve_oldest();
  const Place place = frames_.end();
  Sent& frame = frames_.push({.head = encoded.head, .sent_at = sent_at, .unacked = 1});
  frame.payload = workspace_.take_buffer(encoded.payload.size());
  frame.payload.assign(encoded.payload.begin(), encoded.payload.end());
  frame.piece_bytes = frame.payload.size();
  payload_bytes_ += frame.payload.size();
  cut_to_fit(frame, packets_.next_number() + unsent_fragments_, has_aged(frame, now));
  unsent_fragments_ += frame.head.fragments;
  Lane& lane = lanes_[frame.head.lane];
  set_tail(lane, place);
  if (frame.head.fragments == 1) return false;

  lane.failing_since = std::min(lane.failing_since, now);
  const bool stuck = !encoder_.kept().reference(frame.head.lane) ||
                     now - lane.failing_since > 2 * packets_.timeout();
  // A frame that can become a reference is worth more than one that cannot.
  if (lane.pin && frame.head.keep && !frames_[*lane.pin].head.keep) unpin(lane);
  if (stuck && !lane.pin) {
    lane.pin = place;
    frame.head.pinned = true;
  }
  return true;
}

// Only a whole frame may be cut. The peer may hold pieces of any other, and would mix the two cuts.
void FrameSender::cut_to_fit(Sent& frame, PacketNumber number, bool aged) {
  if (frame.head.fragments > 1 || room_.holds(frame.head, frame.payload.size(), number, aged)) {
    return;
  }
  frame.piece_bytes = room_.piece_bytes();
  frame.head.fragments = frame.unacked = count_fragments(frame.payload.size(), frame.piece_bytes);
  SNAPRELAY_ASSERT(frame.head.fragments > 1 && frame.head.fragments <= kMaxFragments);
}

void FrameSender::set_tail(Lane& lane, std::optional<Place> place) {
  const std::optional<Place> before = std::exchange(lane.tail, place);
  if (before && *before < first_held_) release_payload(*before);
}

FrameSender::Fragment FrameSender::fragment(Place place, uint16_t index) {
  const Sent& frame = frames_[place];
  const Bytes rest = Bytes(frame.payload).subspan(size_t{index} * frame.piece_bytes);
  Fragment fragment{frame.head,
                    rest.first(std::min<size_t>(rest.size(), frame.piece_bytes)),
                    frame.sent_at,
                    {SentContents::Kind::fragment, index, place.value}};
  fragment.head.fragment = index;
  return fragment;
}

std::optional<FrameSender::Fragment> FrameSender::next_new(Instant now) {
  for (; first_held_ < first_unsent_; ++first_held_) release_payload(first_held_);
  if (unsent_fragments_ == 0) return std::nullopt;
  Sent& frame = frames_[first_unsent_];
  const bool aged = has_aged(frame, now);
  if (frame.head.fragments == 1) {
    // Its header is longer than expected if it has waited, or if another packet went first.
    cut_to_fit(frame, packets_.next_number(), aged);
    unsent_fragments_ += frame.head.fragments - 1;
  }
  --unsent_fragments_;
  Fragment next = fragment(first_unsent_, next_fragment_);
  next.aged = aged || room_.tells_wait(next.head, next.piece.size(), now - frame.sent_at);
  if (++next_fragment_ == next.head.fragments) {
    next_fragment_ = 0;
    frame.last_packet = packets_.next_number();
    frame.resent_at = now;
    ++first_unsent_;
  }
  return next;
}

Instant FrameSender::resend_at(Place place) const {
  const Sent& frame = frames_[place];
  if (frame.unacked == 0 || place >= first_unsent_) return kNever;
  const Duration timeout = packets_.timeout();
  if (frame.head.pinned)
    return frame.resent_at + timeout +
           timeout * std::min<int>(frame.rounds, kBackoffSteps) / kBackoffSteps;
  if (!tail_resend_ || frame.rounds >= kTailResends) return kNever;
  return frame.resent_at + timeout * (1 + frame.rounds);
}

Instant FrameSender::resend_deadline() const {
  if (round_) return Instant{};
  Instant deadline = kNever;
  for (const Lane& lane : lanes_) {
    if (lane.pin) deadline = std::min(deadline, resend_at(*lane.pin));
    if (lane.tail) deadline = std::min(deadline, resend_at(*lane.tail));
  }
  return deadline;
}

bool FrameSender::fits_again(Place place) {
  Sent& frame = frames_[place];
  cut_to_fit(frame, packets_.next_number(), true);
  const uint64_t reach =
      highest_frame_id(packets_.next_number() + frame.head.fragments) - frame.head.id;
  return reach < kFrameWindow &&
         (frame.head.fragments == 1 || frame.piece_bytes <= room_.piece_bytes());
}

void FrameSender::start_round(Instant now) {
  for (Lane& lane : lanes_) {
    if (!lane.pin || resend_at(*lane.pin) > now) continue;
    if (frames_[*lane.pin].rounds >= kRepairRounds || !fits_again(*lane.pin)) {
      unpin(lane);
    } else if (!round_) {
      round_ = {*lane.pin, 0, ResendReason::fragment};
    }
  }
  for (Lane& lane : lanes_) {
    if (round_ || !lane.tail || resend_at(*lane.tail) > now) continue;
    if (fits_again(*lane.tail)) {
      round_ = {*lane.tail, 0, ResendReason::tail};
    } else {
      set_tail(lane, std::nullopt);
    }
  }
  if (!round_) return;
  Sent& frame = frames_[round_->place];
  frame.resent_at = now;
  ++frame.rounds;
  if (round_->reason == ResendReason::tail) reporter_.resend(ResendReason::tail);
}

std::optional<FrameSender::Fragment> FrameSender::next_resend(Instant now) {
  while (resend_deadline() <= now) {
    if (!round_) start_round(now);
    if (!round_) continue;
    const Sent& frame = frames_[round_->place];
    while (round_->next_fragment < frame.head.fragments) {
      const uint16_t index = round_->next_fragment++;
      if (frame.acked[index]) continue;
      if (round_->reason == ResendReason::fragment) reporter_.resend(ResendReason::fragment);
      Fragment again = fragment(round_->place, index);
      again.aged = true;
      return again;
    }
    round_.reset();
  }
  // A frame whose repair was just given up may be overdue.
  detect_losses(now);
  return std::nullopt;
}

void FrameSender::on_acked(const SentContents& contents) {
  const Place place(contents.owner);
  Sent* frame = frames_.find(place);
  if (!frame || frame->acked[contents.index]) return;
  frame->acked[contents.index] = true;
  frame->repaired |= contents.rebuilt;
  if (--frame->unacked > 0) return;
  if (frame->repaired) reporter_.frame_repaired();
  const FrameHead& head = frame->head;
  encoder_.on_acked(head);
  Lane& lane = lanes_[head.lane];
  if (lane.tail == place) set_tail(lane, std::nullopt);
  // A small frame that is not kept says nothing about the large ones, nor replaces their pin.
  if (head.keep || head.fragments > 1) {
    lane.failing_since = kNever;
    if (lane.pin && *lane.pin <= place) unpin(lane);
  }
}

void FrameSender::on_undecodable(FrameId id, Instant now) {
  Place low = frames_.first();
  for (Place high = first_unsent_; low < high;) {
    const Place middle = low + (high - low) / 2;
    if (frames_[middle].head.id < id) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  if (low >= first_unsent_ || frames_[low].head.id != id || frames_[low].unacked == 0) return;
  Sent& frame = frames_[low];
  encoder_.on_undecodable(frame.head, now);
  // Sending it again would not help.
  if (frame.head.pinned) unpin(lanes_[frame.head.lane]);
  frame.rounds = kRepairRounds;
}

void FrameSender::unpin(Lane& lane) {
  if (!lane.pin) return;
  const Place place = *std::exchange(lane.pin, std::nullopt);
  frames_[place].head.pinned = false;
  if (place < first_held_) release_payload(place);
}

void FrameSender::unpin_all() {
  for (Lane& lane : lanes_) unpin(lane);
}

void FrameSender::release_payload(Place place) {
  Sent* frame = frames_.find(place);
  if (!frame || frame->head.pinned || lanes_[frame->head.lane].tail == place) return;
  if (round_ && round_->place == place) round_.reset();
  payload_bytes_ -= frame->payload.size();
  workspace_.give_back(frame->payload);
}

Instant FrameSender::loss_deadline() const {
  if (frames_.first() == first_unsent_) return kNever;
  const Sent& frame = frames_[frames_.first()];
  if (frame.unacked == 0) return Instant{};
  const bool is_tail = lanes_[frame.head.lane].tail == frames_.first();
  const bool may_resend = frame.head.pinned || (is_tail && resend_at(frames_.first()) != kNever);
  const bool overtaken = packets_.newest_acked() > frame.last_packet;
  const Duration timeout = packets_.timeout();
  const Duration patience = overtaken && !may_resend
                                ? timeout + kReorderAllowance + repair_allowance_
                                : 2 * timeout + kSilenceLimit;
  return std::max(frame.resent_at + patience, no_losses_before_);
}

void FrameSender::detect_losses(Instant now) {
  while (loss_deadline() <= now) resolve_oldest();
}

void FrameSender::resolve_oldest() {
  SNAPRELAY_ASSERT(frames_.first() < first_unsent_);
  const Sent& frame = frames_[frames_.first()];
  if (frame.unacked > 0) {
    reporter_.frame_lost();
    if (frame.head.keep) encoder_.kept().give_up(frame.head.lane, frame.head.id);
  }
  Lane& lane = lanes_[frame.head.lane];
  if (frame.head.pinned) unpin(lane);
  if (lane.tail == frames_.first()) lane.tail.reset();
  release_payload(frames_.first());
  frames_.pop();
}

}  // namespace snaprelay::link
