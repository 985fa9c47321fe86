#pragma once

#include "base/time.hpp"
#include "codec/encoder/lane_choice.hpp"
#include "codec/format/basis.hpp"

namespace snaprelay::codec {

/// Sorts one direction's frames into lanes of frames that resemble each other. Only the encoding
/// end runs it, so it may learn from every frame.
class LaneSorter {
 public:
  LaneSorter();
  ~LaneSorter();

  /// Lets the lanes share verdicts with those of the same game. It may be null.
  void share_trials(std::shared_ptr<TrialCache> trials);

  /// Leaves the frame in `tables`, if it fits the schema.
  Placement place(const Profile* profile, Direction direction, Bytes frame, Instant now,
                  schema::Tables& tables);

  /// What coding the frame placed last gave; `payload_bytes` equals `frame_bytes` if it was stored.
  void report(uint8_t lane, size_t frame_bytes, size_t payload_bytes);

 private:
  struct Lanes;
  std::shared_ptr<TrialCache> trials_;
  /// From the first frame on, so that a restart need not wait for the memory.
  std::unique_ptr<Lanes> lanes_;
};

}  // namespace snaprelay::codec
