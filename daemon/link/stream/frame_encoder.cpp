#include "link/stream/frame_encoder.hpp"

#include <algorithm>
#include <utility>

namespace snaprelay::link {
namespace {

/// If even frame -1 fails, the codecs disagree outright. Stored frames keep the game going.
constexpr std::chrono::seconds kStoreAfterDisagreement{2};
/// A server holds a state of some 7 KiB for each input that is kept. Where inputs are tiny and the
/// round trip is long, keeping one in four costs a fraction of a byte and frees most of those.
constexpr size_t kTinyPayloadBytes = 8;
constexpr uint32_t kFarReferenceFrames = 6;
constexpr uint64_t kTinyKeepPeriodFrames = 4;
/// With repair it holds each for three round trips more.
constexpr uint64_t kTinyKeepPeriodWithRepair = 8;

}  // namespace

FrameEncoder::Encoded FrameEncoder::encode(Bytes frame, FrameId id, const ProfileStore& profiles,
                                           Instant now) {
  next_id_ = id + 1;
  if (profiles.active_epoch() != epoch_) {
    epoch_ = profiles.active_epoch();
    kept_.give_up_all();
  }
  const codec::Profile* profile = profiles.profile(epoch_).get();
  codec::Placement placement = sorter_.place(profile, direction_, frame, now, workspace_.tables);
  placement.awaits_profile =
      profiles.newest_epoch() != epoch_ && profiles.knows(profiles.newest_epoch());
  if (placement.misses_schema) reporter_.schema_miss();
  Lane& lane = lanes_[placement.lane];
  const Ordinal ordinal = ++lane.newest;
  FrameHead head{.id = id, .lane = placement.lane};
  if (!placement.worth_coding || now < lane.store_until) {
    reporter_.frame_sent(frame.size(), 0);
    return {head, frame};
  }

  const KeptFrames::Entry* tip = chains_.tip(head.lane, id, now);
  const KeptFrames::Entry* reference = tip ? tip : kept_.reference(head.lane);
  if (std::exchange(lane.lost_reference, false) && !reference) {
    reporter_.resend(ResendReason::full_state);
  }
  const auto age = static_cast<uint32_t>(
      reference ? std::min<uint64_t>(ordinal - reference->ordinal, INT32_MAX) : 0);
  head.reference = reference ? reference->id : FrameId{};
  head.epoch = epoch_;
  codec::State next = workspace_.take_state(lane.state_bytes, now);
  const codec::Basis basis{profile, direction_, reference ? &reference->state : nullptr,
                           workspace_.coding_order.after(lane.turn)};
  const uint32_t distance = std::max(age, 1U);
  head.coded = codec_.encode(basis, frame, distance, workspace_.payload, next, &placement) ==
               codec::Form::coded;
  const Bytes payload = head.coded ? Bytes(workspace_.payload) : frame;
  if (observer_)
    observer_->on_coded({basis, head.lane, distance, frame, head.coded, payload, next});
  if (head.coded) head.check = frame_check(frame, id, direction_);
  sorter_.report(head.lane, frame.size(), payload.size());
  reporter_.frame_sent(frame.size(), age);

  lane.state_bytes = next.size();
  const Bytes state = next;
  if (!tip) {
    head.keep =
        is_worth_keeping(lane, age, payload.size()) && kept_.keep(head.lane, id, ordinal, next);
    if (head.keep) lane.last_kept = ordinal;
    chains_.start(head, payload.size(), now);
  } else if (head.coded) {
    chains_.extend(head, ordinal, next, now);
  } else {
    // A stored frame can be handed on at once, so it must not wait in a chain.
    chains_.end(head.lane);
  }
  workspace_.give_back(next);
  const KeptFrames::Entry* awaited = head.in_chain ? nullptr : kept_.next_reference(head.lane);
  lane.turn = workspace_.coding_order.take_turn(awaited ? Bytes(awaited->state) : state);
  // Such a frame names no reference on the wire.
  if (!head.coded && !head.keep) head.reference = {};
  return {head, payload};
}

bool FrameEncoder::is_worth_keeping(const Lane& lane, uint32_t age, size_t payload_bytes) const {
  return direction_ == Direction::to_client || payload_bytes >= kTinyPayloadBytes ||
         age < kFarReferenceFrames ||
         lane.newest - lane.last_kept >=
             (repairs_ ? kTinyKeepPeriodWithRepair : kTinyKeepPeriodFrames);
}

void FrameEncoder::set_repair(bool enabled) {
  repairs_ = enabled;
  kept_.set_limit(reference_limit_bytes_ -
                  (enabled ? chain_budget_bytes(reference_limit_bytes_) : 0));
  if (!enabled) chains_.allow(false, {});
}

void FrameEncoder::on_acked(const FrameHead& head) {
  kept_.on_acked(head.lane, head.id, head.chained ? head.root : head.reference);
  chains_.on_acked(head);
}

void FrameEncoder::on_undecodable(const FrameHead& head, Instant now) {
  chains_.on_failed(head, next_id_);
  Lane& lane = lanes_[head.lane];
  const KeptFrames::Entry* reference = kept_.reference(head.lane);
  if (!head.reference) {
    if (head.epoch == epoch_ && !reference) lane.store_until = now + kStoreAfterDisagreement;
  } else if (reference && reference->id == head.reference) {
    kept_.give_up(head.lane, head.reference);
    lane.lost_reference = true;
  }
}

void FrameEncoder::on_peer_restarted() {
  for (size_t lane = 0; lane < lanes_.size(); ++lane) {
    lanes_[lane].lost_reference |= kept_.reference(lane) != nullptr;
    lanes_[lane].store_until = {};
  }
  kept_.give_up_all();
}

}  // namespace snaprelay::link
