#include "link/stream/frame_receiver.hpp"

#include <algorithm>

namespace snaprelay::link {
namespace {

/// How long a retired reference stays for late frames: a floor, a multiple of the mean jitter that
/// covers its tail, and a ceiling.
constexpr std::chrono::milliseconds kShortestReorderWindow{100};
constexpr int kReorderWindowJitters = 6;
constexpr std::chrono::seconds kLongestReorderWindow{2};
/// A resend comes a round trip after the loss showed. This many leave time for two to be lost.
constexpr int kRepairWindowRoundTrips = 3;
/// Even an empty frame makes the codec copy its models.
constexpr double kDecodeCostPerFrameBytes = 64;

}  // namespace

FrameReceiver::FrameReceiver(Direction direction, const ReceiveLimits& limits, Workspace& workspace,
                             Reporter& reporter, uint8_t codec_version)
    : direction_(direction),
      codec_(workspace.codecs.of(codec_version)),
      workspace_(workspace),
      reporter_(reporter),
      references_(limits.reference_bytes, workspace),
      chains_(limits.reference_bytes, workspace),
      reassembly_(std::max(limits.fragment_bytes, kMaxFrameBytes), workspace),
      decode_budget_(static_cast<double>(limits.decode_bytes_per_second),
                     std::max(static_cast<double>(limits.decode_bytes_per_second),
                              kMaxFrameBytes + kDecodeCostPerFrameBytes)) {}

FrameReceiver::Outcome FrameReceiver::handle(const FrameHead& head, Bytes piece,
                                             const Arrival& arrival, const ProfileStore& profiles,
                                             Instant now) {
  if (finished_.forgot(head.id) || finished_.has(head.id)) {
    const bool decoded = decoded_.has(head.id);
    reporter_.drop(decoded || chains_.is_waiting(head.id) ? DropReason::duplicate
                                                          : DropReason::late);
    return {.taken = decoded};
  }
  Outcome outcome;
  if (head.fragments == 1) {
    outcome = complete(head, piece, arrival, profiles, now);
  } else {
    switch (reassembly_.add(head, piece, now, workspace_.payload)) {
      case Reassembly::Outcome::malformed:
        reporter_.drop(DropReason::malformed);
        break;
      case Reassembly::Outcome::repeated:
        reporter_.drop(DropReason::duplicate);
        [[fallthrough]];
      case Reassembly::Outcome::partial:
        outcome.taken = true;
        break;
      case Reassembly::Outcome::complete:
        outcome = complete(head, workspace_.payload, arrival, profiles, now);
        break;
    }
  }
  // The rest of an evicted frame is never ACKed, so the encoder cannot take it for decoded.
  while (const FrameId evicted = reassembly_.evict(now)) {
    finished_.mark(evicted);
    reporter_.drop(DropReason::incomplete);
  }
  return outcome;
}

bool FrameReceiver::is_settled(FrameId id) const {
  return finished_.forgot(id) || (finished_.has(id) && !chains_.is_waiting(id));
}

FrameReceiver::Outcome FrameReceiver::complete(const FrameHead& head, Bytes payload,
                                               const Arrival& arrival, const ProfileStore& profiles,
                                               Instant now) {
  finished_.mark(head.id);
  if (!head.chained || is_settled(head.reference)) {
    return finish(head, payload, arrival, false, profiles, now);
  }
  chains_.add_waiting(head, arrival, payload, now);
  evict_from_chains(now);
  return {};
}

std::optional<FrameReceiver::Resumed> FrameReceiver::resume_waiting(const ProfileStore& profiles,
                                                                    Instant now) {
  auto waiting = chains_.take_ready([&](FrameId id) { return is_settled(id); });
  if (!waiting) return std::nullopt;
  const Outcome outcome =
      finish(waiting->head, waiting->payload, waiting->arrival, true, profiles, now);
  workspace_.give_back(waiting->payload);
  return Resumed{waiting->head.id, waiting->arrival.packet, outcome,
                 outcome.delivered ? workspace_.delivered().back().bytes.size() : kMaxFrameBytes};
}

void FrameReceiver::evict_from_chains(Instant now) {
  for (size_t frames = chains_.evict(now); frames > 0; --frames) {
    reporter_.drop(DropReason::incomplete);
  }
}

FrameReceiver::Outcome FrameReceiver::finish(const FrameHead& head, Bytes payload,
                                             const Arrival& arrival, bool waited,
                                             const ProfileStore& profiles, Instant now) {
  if (head.chained && !decoded_.has(head.reference)) {
    reporter_.drop(DropReason::incomplete);
    return {.undecodable = true};
  }
  if (const std::optional<DropReason> reason = decode(head, payload, profiles, now)) {
    reporter_.drop(*reason);
    return {.undecodable = reason == DropReason::no_reference || reason == DropReason::bad_frame};
  }
  decoded_.mark(head.id);
  Lane& lane = lanes_[head.lane];
  const bool late = head.id < lane.newest;
  lane.newest = std::max(lane.newest, head.id);
  if (late && this->late() == Late::drop) {
    reporter_.drop(DropReason::late);
    return {.taken = true};
  }
  if (arrival.rebuilt) reporter_.frame_rebuilt();
  ++reporter_.stats.frames_received;
  reporter_.stats.payload_bytes_received += workspace_.frame.size();
  workspace_.deliver({.sent_at = arrival.sent_at,
                      .number = head.id.value,
                      .lane = head.lane,
                      .late = late,
                      .rebuilt = arrival.rebuilt,
                      .waited = waited});
  return {.taken = true, .delivered = true};
}

std::optional<DropReason> FrameReceiver::decode(const FrameHead& head, Bytes payload,
                                                const ProfileStore& profiles, Instant now) {
  if (payload.size() > kMaxFrameBytes) return DropReason::malformed;
  if (!head.coded) workspace_.frame.assign(payload.begin(), payload.end());
  if (!head.coded && !head.keep) return std::nullopt;

  const ReferenceStore::Entry* reference = references_.find(head.lane, head.reference);
  if (!reference && head.chained) reference = chains_.find_tip(head.lane, head.reference);
  if (head.reference && !reference) {
    // A frame that is not late itself, yet names so old a reference, shows a real disagreement.
    const bool late =
        references_.moved_past(head.lane, head.reference) && head.id < lanes_[head.lane].newest;
    return late ? DropReason::late : DropReason::no_reference;
  }
  const Epoch epoch = reference ? reference->epoch : head.epoch;
  if (!profiles.knows(epoch)) return DropReason::no_reference;

  const codec::Basis basis{profiles.profile(epoch).get(), direction_,
                           reference ? &reference->state : nullptr};
  codec::State next = workspace_.take_state(lanes_[head.lane].state_bytes, now);
  const std::optional<DropReason> reason = run_codec(head, payload, basis, next, now);
  if (!reason) move_on(head, epoch, next, now);
  workspace_.give_back(next);
  return reason;
}

void FrameReceiver::move_on(const FrameHead& head, Epoch epoch, codec::State& state, Instant now) {
  lanes_[head.lane].state_bytes = state.size();
  references_.retire(head.lane, head.chained ? head.root : head.reference, {}, now);
  const Duration window = kShortestReorderWindow + kReorderWindowJitters * reporter_.stats.jitter +
                          (repair_ ? kRepairWindowRoundTrips * reporter_.stats.rtt : Duration{});
  references_.expire(now - std::min<Duration>(window, kLongestReorderWindow));

  if (head.chained) chains_.remove_tip(head.lane, head.reference);
  if (head.keep && !references_.moved_past(head.lane, head.id)) {
    references_.keep(head.lane, head.id, epoch, state, chains_.memory_bytes());
  } else if (head.chained || chains_.is_awaited(head.id)) {
    chains_.add_tip(head.lane, head.id, epoch, state, now);
  }
  evict_from_chains(now);
}

std::optional<DropReason> FrameReceiver::run_codec(const FrameHead& head, Bytes payload,
                                                   const codec::Basis& basis, codec::State& next,
                                                   Instant now) {
  if (!decode_budget_.take(now, kDecodeCostPerFrameBytes)) return DropReason::decode_limit;
  const auto limit_bytes =
      static_cast<size_t>(std::min<double>(decode_budget_.available(now), kMaxFrameBytes));
  if (!head.coded) {
    if (!decode_budget_.take(now, static_cast<double>(payload.size()))) {
      return DropReason::decode_limit;
    }
    codec_.absorb(basis, payload, next);
    return std::nullopt;
  }
  const bool parsed = codec_.decode(basis, payload, limit_bytes, workspace_.frame, next);
  // A payload may fail at its very end, so a failure pays for all that it was allowed.
  decode_budget_.take(now, static_cast<double>(parsed ? workspace_.frame.size() : limit_bytes));
  if (!parsed && limit_bytes < kMaxFrameBytes) return DropReason::decode_limit;
  if (!parsed || frame_check(workspace_.frame, head.id, direction_) != head.check) {
    return DropReason::bad_frame;
  }
  return std::nullopt;
}

void FrameReceiver::handle_release(Reader& in, PacketNumber number, Instant now) {
  const FrameId highest = highest_frame_id(number);
  for (size_t lane = 0; lane < codec::kLanes; ++lane) {
    const uint64_t below_back = in.varint();
    const uint64_t spared_back = in.varint();
    if (below_back >= highest.value || spared_back >= highest.value) in.fail();
    if (!in.ok()) return;
    references_.retire(lane, highest - below_back,
                       spared_back == 0 ? FrameId{} : highest - spared_back, now);
  }
}

void FrameReceiver::on_peer_restarted(FrameId first, Instant now) {
  for (size_t lane = 0; lane < codec::kLanes; ++lane) references_.retire(lane, first, {}, now);
}

}  // namespace snaprelay::link
