#pragma once

#include "codec/encoder/records/infer.hpp"
#include "codec/encoder/trial_cache.hpp"
#include "codec/format/records/frame.hpp"
#include "codec/format/records/record_codec.hpp"

namespace snaprelay::codec::records {

/// The encoder's choice of layout. It keeps the last one while frames fit it, and ever less often
/// tries others, by coding two frames in each.
class LayoutChooser {
 public:
  /// False if the frame is not made of records. Trials bypass the cache, so that a changed layout
  /// is noticed.
  bool choose(const Basis& basis, Bytes frame, bool is_trial, SplitFrame& split);

 private:
  /// The best layout for the frame, which has no cells if there is none. `current` fits, or is
  /// empty.
  Proposal search(Proposal current, uint32_t age, Bytes frame, std::span<const Bytes> tables);
  bool split(const Proposal& choice, Bytes frame, std::vector<Bytes>& tables);
  /// The bits that `frame` takes after the earlier one, plus a part of that one's; SIZE_MAX if it
  /// does not fit.
  size_t try_layout(Bytes cells, const Counts& counts, Bytes frame);

  Layouts layouts_;
  FrameCoder frames_;
  Buffer earlier_;
  TrialCache<Proposal> trials_;
};

}  // namespace snaprelay::codec::records
