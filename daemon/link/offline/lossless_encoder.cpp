#include "link/offline/lossless_encoder.hpp"

#include <utility>

#include "link/types.hpp"

namespace snaprelay::link {
namespace {

/// Bounds memory if nothing is ever ACKed.
constexpr size_t kMaxLaneFramesInFlight = 4096;

}  // namespace

LosslessEncoder::LosslessEncoder(Direction direction, Workspace& workspace,
                                 CodingObserver& observer, uint8_t codec_version)
    : encoder_(direction, Settings().reference_limit_bytes, workspace, reporter_, codec_version) {
  encoder_.observe(observer);
}

void LosslessEncoder::use_profile(ProfilePointer profile) {
  profiles_.begin_epoch(profiles_.newest_epoch() + 1);
  profiles_.add(std::move(profile));
  profiles_.activate(profiles_.newest_epoch());
  in_flight_ = {};
}

void LosslessEncoder::give_up_references() {
  KeptFrames& kept = encoder_.kept();
  for (size_t lane = 0; lane < codec::kLanes; ++lane) {
    if (const KeptFrames::Entry* entry = kept.reference(lane)) kept.give_up(lane, entry->id);
  }
}

LosslessEncoder::Result LosslessEncoder::encode(Bytes frame, Instant now) {
  const uint64_t misses_before = counter_.misses;
  const auto [head, payload] = encoder_.encode(frame, next_id_, profiles_, now);
  ++next_id_;
  std::deque<InFlight>& lane = in_flight_[head.lane];
  if (lane.size() == kMaxLaneFramesInFlight) lane.pop_front();
  lane.push_back({head, now});

  KeptFrames& kept = encoder_.kept();
  const KeptFrames::Entry* reference = kept.reference(head.lane);
  if (kept.wants_release()) {
    const PacketNumber number(next_id_.value);
    Buffer message;
    Writer out(message);
    kept.write_release(number, out);
    kept.on_release_acked(number);
    reference = kept.reference(head.lane);
  }
  return {head, payload.size(), counter_.misses != misses_before,
          reference ? reference->id : FrameId{}};
}

}  // namespace snaprelay::link
