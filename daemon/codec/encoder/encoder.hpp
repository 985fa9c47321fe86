#pragma once

#include "codec/encoder/choice.hpp"
#include "codec/encoder/lane_choice.hpp"

namespace snaprelay::codec {

/// Codes each frame as its lane has chosen, and has the lane review that choice ever less often.
class Encoder {
 public:
  explicit Encoder(Bitstream& bitstream) : writer_(bitstream) {}

  /// Without a placement, all frames count as one stream.
  Form encode(const Basis& basis, Bytes frame, uint32_t distance, const Placement* placement,
              Buffer& payload, State& next);

  /// Codes a frame again as it was coded to give `state`, and adds to `costs` where the bits went.
  void account(const Basis& basis, Bytes frame, uint32_t distance, const State& state,
               records::Costs& costs);

  /// From the first call on, each bounds the reviews' work until the next.
  void start_turn(bool waiting);

 private:
  using Progress = LaneProgress;

  Progress& progress_of(LaneChoice& lane, const Basis& basis, Bytes frame,
                        std::optional<size_t> kind);
  void start_round(Progress& lane, TrialCache& trials, const Basis& basis, Bytes frame,
                   bool awaits_profile);
  void advance_review(Progress& lane, TrialCache& trials, const Basis& basis);

  ChoiceWriter writer_;
  bool frames_wait_ = false;
  TrialCache trials_;
  /// For callers without lanes: the frames that miss the schema, and those that fit it.
  std::array<LaneChoice, 2> own_lanes_;
  std::optional<int64_t> turn_bytes_;
};

}  // namespace snaprelay::codec
