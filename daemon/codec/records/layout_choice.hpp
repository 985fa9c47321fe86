#pragma once

#include "codec/precedents.hpp"
#include "codec/records/frame.hpp"
#include "codec/records/infer.hpp"

namespace snaprelay::codec::records {

/// The encoder's choice of layout. It keeps the last one while frames fit it, and ever less often
/// tries others, by coding two frames in each.
class LayoutChooser {
 public:
  LayoutChooser(Layouts& layouts, FrameCoder& frames) : layouts_(layouts), frames_(frames) {}

  /// `last` is the reference or the prior; null if there is neither. Leaves the layout in `cells`
  /// and the frame's parts in `tables`. False if the frame is not made of records. A trial heeds no
  /// precedent.
  bool choose(const StateView* last, Bytes frame, bool is_trial, Buffer& cells,
              std::vector<Bytes>& tables);

  /// The frame that left this state.
  void recall(const StateView& state, Buffer& frame);

 private:
  /// The best layout for the frame, which has no cells if there is none. `current` fits, or is
  /// empty.
  Proposal search(Proposal current, uint32_t age, Bytes frame, std::span<const Bytes> tables);
  bool split(const Proposal& choice, Bytes frame, std::vector<Bytes>& tables);
  /// The bits that `frame` takes after the earlier one, plus a part of that one's; SIZE_MAX if it
  /// does not fit.
  size_t try_layout(Bytes cells, const Counts& counts, Bytes frame);

  Layouts& layouts_;
  FrameCoder& frames_;
  Buffer earlier_;
  Precedents<Proposal> precedents_;
};

}  // namespace snaprelay::codec::records
