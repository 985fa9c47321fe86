#include "codec/codec.hpp"

#include <bit>

#include "codec/bytes/byte_codec.hpp"
#include "codec/profile_parts.hpp"
#include "codec/state.hpp"

namespace snaprelay::codec {
namespace {

constexpr unsigned kMethods = 3;
/// Smaller frames hold too few records to find a layout in.
constexpr size_t kLeastInferredBytes = 256;
constexpr uint32_t kLongestLayoutWaitFrames = 512;

/// Frames before this one in its chain of references.
uint32_t age_of(const Basis& basis) {
  return basis.reference ? Reader(Bytes(*basis.reference).subspan(4)).u32() + 1 : 0;
}

void start_state(const Basis& basis, Method method, State& next) {
  next.clear();
  Writer out(next);
  out.u32(static_cast<uint8_t>(method));
  out.u32(age_of(basis));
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

bool continues(const Basis& basis, Method method) {
  return basis.reference && method_of(*basis.reference) == method;
}

Bytes byte_reference(const Basis& basis) {
  if (continues(basis, Method::bytes)) return body_of(*basis.reference);
  return basis.profile ? Bytes(basis.profile->parts().priors(basis.direction).bytes) : Bytes();
}

records::Basis record_basis(const Basis& basis, Method method) {
  records::Basis result{.direction = basis.direction};
  if (continues(basis, method)) result.reference = body_of(*basis.reference);
  if (basis.profile) {
    const Profile::Parts& parts = basis.profile->parts();
    const Priors& priors = parts.priors(basis.direction);
    result.prior = method == Method::schema ? priors.schema : priors.inferred;
    if (method == Method::schema) result.model = parts.model.get();
  }
  return result;
}

/// The search costs more than coding does, so a stream without records is searched ever less often.
bool seeks_layout(const Basis& basis, Bytes frame) {
  if (continues(basis, Method::inferred)) return true;
  const uint32_t age = age_of(basis);
  return frame.size() >= kLeastInferredBytes &&
         (std::has_single_bit(age) || age % kLongestLayoutWaitFrames == 0);
}

}  // namespace

struct Codec::Scratch {
  bool encode_records(const Basis& basis, Method method, Bytes frame, uint32_t distance,
                      Buffer& payload, State& next, records::Costs* account = nullptr) {
    start_payload(basis, method, payload);
    start_state(basis, method, next);
    return records.encode(record_basis(basis, method), frame, distance, payload, next, account);
  }

  bool encode_bytes(const Basis& basis, Bytes frame, uint32_t distance, Buffer& payload,
                    State& next) {
    start_payload(basis, Method::bytes, payload);
    start_state(basis, Method::bytes, next);
    return bytes.encode(byte_reference(basis), frame, distance, payload, next);
  }

  bytewise::ByteCodec bytes;
  records::RecordCodec records;
  records::Costs* costs = nullptr;
  Buffer unsent;
};

Codec::Codec() : scratch_(std::make_unique<Scratch>()) {}
Codec::~Codec() = default;

Method method_of(const State& state) {
  return state.empty() ? Method::bytes : static_cast<Method>(state[0]);
}

Form Codec::encode(const Basis& basis, Bytes frame, uint32_t distance, Buffer& payload,
                   State& next) {
  Scratch& scratch = *scratch_;
  if (describes(basis.profile, basis.direction) &&
      scratch.encode_records(basis, Method::schema, frame, distance, payload, next,
                             scratch.costs)) {
    if (payload.size() < frame.size()) return Form::coded;
  } else if ((seeks_layout(basis, frame) &&
              scratch.encode_records(basis, Method::inferred, frame, distance, payload, next) &&
              payload.size() < frame.size()) ||
             scratch.encode_bytes(basis, frame, distance, payload, next)) {
    return Form::coded;
  }
  payload.clear();
  absorb(basis, frame, next);
  return Form::stored;
}

bool Codec::decode(const Basis& basis, Bytes payload, size_t limit_bytes, Buffer& frame,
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
             ? scratch_->bytes.decode(byte_reference(basis), payload, limit_bytes, frame, next)
             : scratch_->records.decode(record_basis(basis, method), payload, limit_bytes, frame,
                                        next);
}

void Codec::absorb(const Basis& basis, Bytes frame, State& next) {
  // Small frames are stored until their schema's models have learned, so those must learn here.
  if (describes(basis.profile, basis.direction) &&
      scratch_->encode_records(basis, Method::schema, frame, 1, scratch_->unsent, next)) {
    return;
  }
  start_state(basis, Method::bytes, next);
  scratch_->bytes.absorb(byte_reference(basis), frame, next);
}

void Codec::account_to(records::Costs* costs) { scratch_->costs = costs; }

}  // namespace snaprelay::codec
