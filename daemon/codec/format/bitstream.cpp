#include "codec/format/bitstream.hpp"

#include "codec/format/profile_parts.hpp"
#include "codec/format/versions.hpp"

namespace snaprelay::codec {
namespace {

constexpr unsigned kMethods = 3;

void start_state(const Basis& basis, Method method, State& next) {
  SNAPRELAY_ASSERT(&next != basis.reference);
  StateHeader::after(basis.reference, method).start(next);
}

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

Bytes byte_reference(const Basis& basis) {
  if (basis.continues(Method::bytes)) return body_of(*basis.reference);
  return basis.profile ? Bytes(basis.profile->parts().start(basis.direction).bytes) : Bytes();
}

}  // namespace

records::Basis record_basis(const Basis& basis, Method method) {
  records::Basis result{.direction = basis.direction};
  if (basis.continues(method)) result.reference = body_of(*basis.reference);
  if (basis.profile) {
    const Profile::Parts& parts = basis.profile->parts();
    const Priors& start = parts.start(basis.direction);
    result.prior = method == Method::schema ? start.schema : start.inferred;
    if (method == Method::schema) result.model = parts.model.get();
  }
  return result;
}

Bitstream::Bitstream(uint8_t version) : version_(version) {
  SNAPRELAY_ASSERT(is_supported(version));
}

void Bitstream::write_records(const Basis& basis, Method method, const records::SplitFrame& frame,
                              uint32_t distance, Buffer& payload, State& next,
                              records::Costs* costs) {
  start_payload(basis, method, payload);
  start_state(basis, method, next);
  records_.encode(record_basis(basis, method), frame, distance, payload, next, costs);
}

bool Bitstream::write_bytes(const Basis& basis, Bytes frame, uint32_t distance,
                            bytewise::Search& search, Buffer& payload, State& next) {
  start_payload(basis, Method::bytes, payload);
  start_state(basis, Method::bytes, next);
  if (!basis.continues(Method::bytes)) distance = 0;
  return bytes_.encode(byte_reference(basis), frame, distance, search, payload, next);
}

bool Bitstream::read(const Basis& basis, Bytes payload, size_t limit_bytes, Buffer& frame,
                     State& next) {
  Method method = usual_method(basis);
  for (unsigned escapes = 1; !payload.empty() && payload[0] == records::kEscapeByte; ++escapes) {
    if (escapes == kMethods) return false;
    method = method_after(method);
    payload = payload.subspan(1);
  }
  if (method == Method::schema && !describes(basis.profile, basis.direction)) return false;
  start_state(basis, method, next);
  return method == Method::bytes
             ? bytes_.decode(byte_reference(basis), payload, limit_bytes, frame, next)
             : records_.decode(record_basis(basis, method), payload, limit_bytes, frame, next);
}

void Bitstream::absorb(const Basis& basis, Bytes frame, State& next) {
  // Small frames are stored until their schema's models have learned, so those must learn here.
  if (describes(basis.profile, basis.direction) &&
      schema::split_frame(*basis.profile->schema(), basis.direction, frame, stored_.tables)) {
    return write_records(basis, Method::schema, stored_, 1, unsent_, next);
  }
  start_state(basis, Method::bytes, next);
  bytes_.absorb(byte_reference(basis), frame, next);
}

void Bitstream::recall(const State& state, Buffer& frame) {
  SNAPRELAY_ASSERT(method_of(state) == Method::inferred);
  records_.recall(body_of(state), frame);
}

}  // namespace snaprelay::codec
