#include "codec/encoder/encoder.hpp"

#include "codec/encoder/records/infer_body.hpp"
#include "codec/format/profile_parts.hpp"

namespace snaprelay::codec {
namespace {

/// Smaller frames hold too few records to find a layout in.
constexpr size_t kLeastInferredBytes = 256;
/// A layout that shrinks frames this many times over needs no second opinion.
constexpr size_t kConvincingRatio = 16;

/// Trials cost more than coding does, and a change of method costs a whole frame. So they come at
/// the ages 0, 1, 4, 16 and so on to every 1,024th, and each setback leaves out the earliest.
bool is_due_for_trial(const StateHeader& header) {
  const uint32_t age = header.age;
  const bool is_power_of_four = std::has_single_bit(age) && std::countr_zero(age) % 2 == 0;
  return (is_power_of_four || age % 1024 == 0) && age >= (1U << 2 * header.setbacks) / 4;
}

}  // namespace

Form Encoder::encode(const Basis& basis, Bytes frame, uint32_t distance, Buffer& payload,
                     State& next) {
  if (describes(basis.profile, basis.direction) &&
      schema::split_frame(*basis.profile->schema(), basis.direction, frame, split_.tables)) {
    split_.layout.clear();
    bitstream_.write_records(basis, Method::schema, split_, distance, payload, next, costs_);
    if (payload.size() < frame.size()) return Form::coded;
  } else if (encode_inferred(basis, frame, distance, payload, next) ||
             bitstream_.write_bytes(basis, frame, distance, aligner_, payload, next)) {
    return Form::coded;
  }
  payload.clear();
  bitstream_.absorb(basis, frame, next);
  return Form::stored;
}

/// Whether the record codec, starting from nothing, takes at most `sixteenths` of what the byte
/// codec does. That foretells well enough how the two will do with a reference.
bool Encoder::layout_pays(Bytes frame, size_t sixteenths) {
  if (!chooser_.choose({}, frame, true, split_)) return false;
  // No other model comes near that of rigid bodies, once they move.
  if (records::has_body(split_.layout)) return true;
  bitstream_.write_records({}, Method::inferred, split_, 1, unsent_, unkept_);
  const size_t record_bytes = unsent_.size() - 1;
  const bool shrinks = bitstream_.write_bytes({}, frame, 0, aligner_, unsent_, unkept_);
  return record_bytes * 16 <= (shrinks ? unsent_.size() : frame.size()) * sixteenths;
}

/// What the byte codec takes if it knows only the frame of an inferred reference.
size_t Encoder::bytes_after(const State& reference, Bytes frame, uint32_t distance) {
  Buffer earlier;
  State start;
  bitstream_.recall(reference, earlier);
  bitstream_.absorb({}, earlier, start);
  return bitstream_.write_bytes({.reference = &start}, frame, distance, aligner_, unsent_, unkept_)
             ? unsent_.size()
             : frame.size();
}

template <typename Trial>
bool Encoder::verdict(const TrialCache<bool>::Case& asked, Trial trial) {
  if (const bool* cached = trials_.find(asked)) return *cached;
  const bool result = trial();
  trials_.record(asked, result);
  return result;
}

/// The record codec is the faster, so it may start a little behind, and stay when more so.
bool Encoder::encode_inferred(const Basis& basis, Bytes frame, uint32_t distance, Buffer& payload,
                              State& next) {
  trials_.earn(frame.size());
  const bool has_layout = basis.continues(Method::inferred);
  const StateHeader header =
      StateHeader::after(basis.reference, has_layout ? Method::inferred : Method::bytes);
  const bool is_due = is_due_for_trial(header);
  const TrialCache<bool>::Case asked{2U * static_cast<unsigned>(basis.direction) + has_layout,
                                     header.age, frame.size()};
  if (!has_layout && !(is_due && frame.size() >= kLeastInferredBytes &&
                       verdict(asked, [&] { return layout_pays(frame, 17); }))) {
    return false;
  }
  if (!chooser_.choose(record_basis(basis, Method::inferred), frame, false, split_)) return false;
  bitstream_.write_records(basis, Method::inferred, split_, distance, payload, next);
  const bool is_doubted = has_layout && is_due && payload.size() * kConvincingRatio > frame.size();
  return payload.size() < frame.size() && (!is_doubted || verdict(asked, [&] {
           return 8 * payload.size() < 7 * bytes_after(*basis.reference, frame, distance) ||
                  layout_pays(frame, 19);
         }));
}

}  // namespace snaprelay::codec
