#pragma once

#include "codec/encoder/choice.hpp"
#include "codec/format/versions.hpp"

namespace snaprelay::codec::testing {

/// Codes frames in whatever layout it is told, as a peer's encoder might, and decodes them.
class LayoutChannel {
 public:
  /// False if a frame or a state does not come back as it was.
  bool send(const records::LayoutPointer& layout, Bytes frame, uint32_t distance) {
    const Choice choice{Method::inferred, layout};
    const Basis basis{.reference = reference_.empty() ? nullptr : &reference_};
    const bool fits = writer_.split(choice, basis, frame);
    Buffer payload;
    Buffer decoded(frame.begin(), frame.end());
    State sent;
    State received;
    if (writer_.write(choice, fits, basis, frame, distance, payload, sent) == Form::stored) {
      decoder_.absorb(basis, frame, received);
    } else if (!decoder_.read(basis, payload, frame.size(), decoded, received)) {
      return false;
    }
    reference_ = sent;
    return std::ranges::equal(decoded, frame) && received == sent;
  }

  const State& state() const { return reference_; }

 private:
  Bitstream encoder_{kNewestVersion};
  Bitstream decoder_{kNewestVersion};
  ChoiceWriter writer_{encoder_};
  State reference_;
};

}  // namespace snaprelay::codec::testing
