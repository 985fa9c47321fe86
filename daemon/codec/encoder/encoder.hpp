#pragma once

#include "codec/encoder/bytes/aligner.hpp"
#include "codec/encoder/records/layout_choice.hpp"
#include "codec/encoder/trial_cache.hpp"
#include "codec/format/bitstream.hpp"

// Everything under codec/encoder is the encoder's free choice. Payloads name what was chosen, so a
// change here needs no new version.
namespace snaprelay::codec {

/// Chooses how each frame is coded.
class Encoder {
 public:
  explicit Encoder(Bitstream& bitstream) : bitstream_(bitstream) {}

  Form encode(const Basis& basis, Bytes frame, uint32_t distance, Buffer& payload, State& next);

  void account_to(records::Costs* costs) { costs_ = costs; }

 private:
  bool encode_inferred(const Basis& basis, Bytes frame, uint32_t distance, Buffer& payload,
                       State& next);
  bool layout_pays(Bytes frame, size_t sixteenths);
  size_t bytes_after(const State& reference, Bytes frame, uint32_t distance);
  template <typename Trial>
  bool verdict(const TrialCache<bool>::Case& asked, Trial trial);

  Bitstream& bitstream_;
  bytewise::Aligner aligner_;
  records::LayoutChooser chooser_;
  TrialCache<bool> trials_;
  records::Costs* costs_ = nullptr;
  records::SplitFrame split_;
  Buffer unsent_;
  State unkept_;
};

}  // namespace snaprelay::codec
