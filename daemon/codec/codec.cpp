#include "codec/codec.hpp"

#include "codec/bytes/byte_codec.hpp"

namespace snaprelay::codec {
namespace {

Bytes reference_of(const Basis& basis) {
  return basis.reference ? Bytes(*basis.reference) : Bytes();
}

}  // namespace

struct Codec::Scratch {
  bytewise::ByteCodec bytes;
  records::Costs* costs = nullptr;
};

Codec::Codec() : scratch_(std::make_unique<Scratch>()) {}
Codec::~Codec() = default;

Method method_of(const State& /*state*/) { return Method::bytes; }

Form Codec::encode(const Basis& basis, Bytes frame, uint32_t distance, Buffer& payload,
                   State& next) {
  payload.clear();
  next.clear();
  if (scratch_->bytes.encode(reference_of(basis), frame, distance, payload, next))
    return Form::coded;
  payload.clear();
  absorb(basis, frame, next);
  return Form::stored;
}

bool Codec::decode(const Basis& basis, Bytes payload, size_t limit_bytes, Buffer& frame,
                   State& next) {
  next.clear();
  return scratch_->bytes.decode(reference_of(basis), payload, limit_bytes, frame, next);
}

void Codec::absorb(const Basis& basis, Bytes frame, State& next) {
  next.clear();
  scratch_->bytes.absorb(reference_of(basis), frame, next);
}

void Codec::account_to(records::Costs* costs) { scratch_->costs = costs; }

}  // namespace snaprelay::codec
