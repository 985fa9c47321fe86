#include "codec/codec.hpp"

#include "codec/bytes/byte_codec.hpp"
#include "codec/precedents.hpp"
#include "codec/profile_parts.hpp"
#include "codec/state.hpp"

namespace snaprelay::codec {
namespace {

constexpr unsigned kMethods = 3;
/// Smaller frames hold too few records to find a layout in.
constexpr size_t kLeastInferredBytes = 256;
/// A layout that shrinks frames this many times over needs no second opinion.
constexpr size_t kConvincingRatio = 16;

void start_state(const Basis& basis, Method method, State& next) {
  Lineage::after(basis.reference, method).start(next);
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
    if (!continues(basis, Method::bytes)) distance = 0;
    return bytes.encode(byte_reference(basis), frame, distance, payload, next);
  }

  /// Whether the record codec, starting from nothing, takes at most `sixteenths` of what the byte
  /// codec does. That foretells well enough how the two will do with a reference.
  bool layout_pays(Bytes frame, size_t sixteenths) {
    unsent.clear();
    unkept.clear();
    if (!records.encode({.is_trial = true}, frame, 1, unsent, unkept)) return false;
    // No other model comes near that of rigid bodies, once they move.
    if (records::holds_bodies(unkept)) return true;
    const size_t record_bytes = unsent.size();
    unsent.clear();
    unkept.clear();
    const bool shrinks = bytes.encode({}, frame, 0, unsent, unkept);
    return record_bytes * 16 <= (shrinks ? unsent.size() : frame.size()) * sixteenths;
  }

  /// What the byte codec takes if it knows only the frame of an inferred reference.
  size_t bytes_after(const State& reference, Bytes frame, uint32_t distance) {
    State start;
    records.recall(body_of(reference), unsent);
    bytes.absorb({}, unsent, start);
    unsent.clear();
    unkept.clear();
    return bytes.encode(start, frame, distance, unsent, unkept) ? unsent.size() : frame.size();
  }

  template <typename Trial>
  bool verdict(const Precedents<bool>::Case& asked, Trial trial) {
    if (const bool* precedent = precedents.find(asked)) return *precedent;
    const bool result = trial();
    precedents.record(asked, result);
    return result;
  }

  /// The record codec is the faster, so it may start a little behind, and stay when more so.
  bool encode_inferred(const Basis& basis, Bytes frame, uint32_t distance, Buffer& payload,
                       State& next) {
    precedents.earn(frame.size());
    const bool has_layout = continues(basis, Method::inferred);
    const Lineage lineage =
        Lineage::after(basis.reference, has_layout ? Method::inferred : Method::bytes);
    const bool is_due = lineage.is_due_for_trial();
    const Precedents<bool>::Case asked{2U * static_cast<unsigned>(basis.direction) + has_layout,
                                       lineage.age, frame.size()};
    if (!has_layout && !(is_due && frame.size() >= kLeastInferredBytes &&
                         verdict(asked, [&] { return layout_pays(frame, 17); }))) {
      return false;
    }
    if (!encode_records(basis, Method::inferred, frame, distance, payload, next)) return false;
    const bool is_doubted =
        has_layout && is_due && payload.size() * kConvincingRatio > frame.size();
    return payload.size() < frame.size() && (!is_doubted || verdict(asked, [&] {
             return 8 * payload.size() < 7 * bytes_after(*basis.reference, frame, distance) ||
                    layout_pays(frame, 19);
           }));
  }

  Precedents<bool> precedents;
  bytewise::ByteCodec bytes;
  records::RecordCodec records;
  records::Costs* costs = nullptr;
  Buffer unsent;
  State unkept;
};

Codec::Codec() : scratch_(std::make_unique<Scratch>()) {}
Codec::~Codec() = default;

Method method_of(const State& state) { return Lineage::of(state).method; }

Form Codec::encode(const Basis& basis, Bytes frame, uint32_t distance, Buffer& payload,
                   State& next) {
  Scratch& scratch = *scratch_;
  if (describes(basis.profile, basis.direction) &&
      scratch.encode_records(basis, Method::schema, frame, distance, payload, next,
                             scratch.costs)) {
    if (payload.size() < frame.size()) return Form::coded;
  } else if (scratch.encode_inferred(basis, frame, distance, payload, next) ||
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
