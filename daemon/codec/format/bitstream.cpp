#include "codec/format/bitstream.hpp"

#include "codec/format/profile_parts.hpp"
#include "codec/format/versions.hpp"

namespace snaprelay::codec {
namespace {

constexpr unsigned kMethods = 3;

/// The method of a payload that starts with no escape.
Method usual_method(const Basis& basis) {
  if (basis.reference) return method_of(*basis.reference);
  return describes(basis.profile, basis.direction) ? Method::schema : Method::bytes;
}

Method method_after(Method method) {
  return static_cast<Method>((static_cast<unsigned>(method) + 1) % kMethods);
}

void start_payload(const Basis& basis, Method method, Buffer& payload) {
  payload.clear();
  for (Method named = usual_method(basis); named != method; named = method_after(named)) {
    payload.push_back(records::kEscapeByte);
  }
}

}  // namespace

class Bitstream::Recall final : public records::EarlierFrame {
 public:
  Recall(Bitstream& bitstream, const Basis& basis) : bitstream_(bitstream), basis_(basis) {}
  Bytes get() override { return bitstream_.recall(basis_); }

 private:
  Bitstream& bitstream_;
  const Basis& basis_;
};

const records::Model* model_of(const Basis& basis, Method method) {
  return method == Method::schema ? basis.profile->parts().model.get() : nullptr;
}

Bitstream::Bitstream(uint8_t version) : version_(version) {
  SNAPRELAY_ASSERT(is_supported(version));
}

records::Basis Bitstream::record_basis(const Basis& basis, Method method, Recall* earlier) const {
  records::Basis result{.model = model_of(basis, method),
                        .direction = basis.direction,
                        .has_hints = has_hints(version_),
                        .upcoming = basis.upcoming};
  if (basis.continues(method)) result.reference = body_of(*basis.reference);
  if (basis.reference != nullptr && has_hints(version_)) result.earlier = earlier;
  if (basis.profile) {
    const Priors& start = basis.profile->parts().start(basis.direction);
    result.prior = method == Method::schema ? start.schema : start.inferred;
  }
  return result;
}

Bytes Bitstream::byte_reference(const Basis& basis) {
  if (basis.continues(Method::bytes)) return body_of(*basis.reference);
  const Bytes prior =
      basis.profile ? Bytes(basis.profile->parts().start(basis.direction).bytes) : Bytes();
  if (basis.reference == nullptr || !has_hints(version_)) return prior;
  relearned_.clear();
  bytes_.absorb(prior, recall(basis), relearned_);
  return relearned_;
}

void Bitstream::write_records(const Basis& basis, Method method, const records::SplitFrame& frame,
                              uint32_t distance, records::Choices* choices, Buffer& payload,
                              State& next, records::Costs* costs) {
  SNAPRELAY_ASSERT(&next != basis.reference);
  start_payload(basis, method, payload);
  start_state(method, next);
  Recall earlier(*this, basis);
  records_.encode(record_basis(basis, method, &earlier), frame, distance, choices, payload, next,
                  costs);
}

bool Bitstream::write_bytes(const Basis& basis, Bytes frame, uint32_t distance,
                            bytewise::Search& search, Buffer& payload, State& next) {
  SNAPRELAY_ASSERT(&next != basis.reference);
  start_payload(basis, Method::bytes, payload);
  start_state(Method::bytes, next);
  if (!basis.continues(Method::bytes)) distance = 0;
  return bytes_.encode(byte_reference(basis), frame, distance, search, payload, next);
}

bool Bitstream::read(const Basis& basis, Bytes payload, size_t limit_bytes, Buffer& frame,
                     State& next) {
  SNAPRELAY_ASSERT(&next != basis.reference);
  Method method = usual_method(basis);
  for (unsigned escapes = 1; !payload.empty() && payload[0] == records::kEscapeByte; ++escapes) {
    if (escapes == kMethods) return false;
    method = method_after(method);
    payload = payload.subspan(1);
  }
  if (method == Method::schema && !describes(basis.profile, basis.direction)) return false;
  start_state(method, next);
  if (method == Method::bytes)
    return bytes_.decode(byte_reference(basis), payload, limit_bytes, frame, next);
  Recall earlier(*this, basis);
  return records_.decode(record_basis(basis, method, &earlier), payload, limit_bytes, frame, next);
}

void Bitstream::absorb(const Basis& basis, Bytes frame, State& next) {
  // Small frames are stored until their models have learned, so those must learn here. From version
  // 2 on, an encoder may have preferred the byte codec to the schema.
  const bool keeps_to_bytes = has_hints(version_) && basis.continues(Method::bytes);
  if (!keeps_to_bytes && describes(basis.profile, basis.direction) &&
      schema::split_frame(*basis.profile->schema(), basis.direction, frame, stored_.tables)) {
    stored_.layout = basis.continues(Method::schema) ? last_layout(basis, Method::schema) : nullptr;
    if (stored_.layout == nullptr || stored_.layout->kind_index != stored_.tables.kind ||
        !has_hints(version_)) {
      stored_.layout = model_of(basis, Method::schema)->layout(stored_.tables.kind);
    }
    return write_records(basis, Method::schema, stored_, 1, nullptr, unsent_, next);
  }
  start_state(Method::bytes, next);
  bytes_.absorb(byte_reference(basis), frame, next);
}

Bytes Bitstream::recall(const Basis& basis) {
  const Method method = method_of(*basis.reference);
  if (method == Method::bytes) {
    bytes_.recall(body_of(*basis.reference), recalled_);
  } else {
    records_.recall(model_of(basis, method), body_of(*basis.reference), recalled_);
  }
  return recalled_;
}

records::LayoutPointer Bitstream::last_layout(const Basis& basis, Method method) {
  const records::Basis own = record_basis(basis, method, nullptr);
  const Bytes state = own.reference.empty() ? own.prior : own.reference;
  return state.empty() ? nullptr : records_.layout_of(own.model, state);
}

}  // namespace snaprelay::codec
