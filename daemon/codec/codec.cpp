#include "codec/codec.hpp"

#include "codec/encoder/encoder.hpp"

namespace snaprelay::codec {

struct Codec::Parts {
  explicit Parts(uint8_t version) : bitstream(version) {}

  Bitstream bitstream;
  Encoder encoder{bitstream};
};

Codec::Codec(uint8_t version) : parts_(std::make_unique<Parts>(version)) {}
Codec::~Codec() = default;

Form Codec::encode(const Basis& basis, Bytes frame, uint32_t distance, Buffer& payload, State& next,
                   const Placement* placement) {
  return parts_->encoder.encode(basis, frame, distance, placement, payload, next);
}

bool Codec::decode(const Basis& basis, Bytes payload, size_t limit_bytes, Buffer& frame,
                   State& next) {
  return parts_->bitstream.read(basis, payload, limit_bytes, frame, next);
}

void Codec::absorb(const Basis& basis, Bytes frame, State& next) {
  parts_->bitstream.absorb(basis, frame, next);
}

void Codec::account(const Basis& basis, Bytes frame, uint32_t distance, const State& state,
                    records::Costs& costs) {
  parts_->encoder.account(basis, frame, distance, state, costs);
}

void Codec::start_turn(bool waiting) { parts_->encoder.start_turn(waiting); }

void Codecs::start_turn(bool waiting) {
  has_turns_ = true;
  for (const std::unique_ptr<Codec>& codec : codecs_) {
    if (codec != nullptr) codec->start_turn(waiting);
  }
}

Codec& Codecs::of(uint8_t version) {
  SNAPRELAY_ASSERT(is_supported(version));
  std::unique_ptr<Codec>& codec = codecs_[version - kOldestVersion];
  if (codec == nullptr) {
    codec = std::make_unique<Codec>(version);
    if (has_turns_) codec->start_turn();
  }
  return *codec;
}

}  // namespace snaprelay::codec
