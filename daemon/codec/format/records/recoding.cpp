#include "codec/format/records/recoding.hpp"

#include "schema/half.hpp"

namespace snaprelay::codec::records {
namespace {

/// The largest float of an unpacked quaternion is at most 32 last places from its prediction.
constexpr uint32_t kPackedHeadLimit = 256;

uint32_t predicted_largest(const QuaternionWords& floats, size_t largest) {
  UnitQuaternion parts{};
  for (size_t at = 0; at < 4; ++at) parts[at] = unit_of_float(kFloat32.split(floats[at]));
  return bits_of(kFloat32, Real::of(completing_component(parts, largest), -kUnitBits));
}

template <typename Map>
void map_column(const Column& column, size_t record_bytes, std::span<uint8_t> records, Map map) {
  for (size_t at = 0; at < records.size(); at += record_bytes) {
    column.store(&records[at], map(column.load(&records[at])));
  }
}

void recode_column(const TablePlan& plan, const Column& column, std::span<uint8_t> records,
                   Towards towards) {
  const FieldHints& hints = plan.hints.fields[column.field];
  const auto apply = [&](auto map) { map_column(column, plan.record_bytes, records, map); };
  if (hints.reading == Reading::steps) {
    const StepSwap steps(column.format(), hints.step, hints.has_negative_zero);
    apply([&](uint64_t bits) { return steps.swap(bits); });
  } else if (hints.reading == Reading::half || towards == Towards::integers) {
    apply([&](uint64_t bits) { return recoded_bits(column, hints, bits); });
  } else {
    apply([&](uint64_t bits) { return (bits << 1) ^ (0 - (bits >> (column.width - 1))); });
  }
}

void recode_rotation(const TablePlan& plan, std::span<uint8_t> records) {
  const QuaternionSwap quaternions(*plan.hints.rotation);
  for (size_t at = 0; at < records.size(); at += plan.record_bytes) {
    QuaternionWords words{};
    for (size_t part = 0; part < 4; ++part) {
      words[part] = plan.columns[plan.spin->columns[part]].load(&records[at]);
    }
    words = quaternions.swap(words);
    for (size_t part = 0; part < 4; ++part) {
      plan.columns[plan.spin->columns[part]].store(&records[at], words[part]);
    }
  }
}

}  // namespace

StepSwap::StepSwap(FloatFormat format, Real step, bool has_negative_zero)
    : format_(format),
      width_(format.fraction_bits + format.exponent_bits + 1),
      limit_(width_ == 32 ? 1 << 22 : 1 << 28),
      step_(step),
      inverse_(Real::reciprocal(static_cast<uint32_t>(step.mantissa >> 32))),
      has_negative_zero_(has_negative_zero) {
  inverse_.exponent -= step.exponent + 32;
}

uint64_t StepSwap::float_of(int64_t steps) const {
  if (has_negative_zero_ && steps < 0 && ++steps == 0) return uint64_t{1} << (width_ - 1);
  return bits_of(format_, Real::of(steps) * step_);
}

std::optional<int64_t> StepSwap::steps_in(uint64_t bits) const {
  const FloatParts parts = format_.split(bits);
  const int64_t steps =
      nearest_fixed(Real::of(parts) * inverse_, 0) - (has_negative_zero_ && parts.negative);
  if (magnitude(steps) >= limit_ || float_of(steps) != bits) return std::nullopt;
  return steps;
}

uint64_t StepSwap::swap(uint64_t bits) const {
  const int64_t integer = sign_extend(bits, width_);
  if (magnitude(integer) < limit_) return float_of(integer);
  const std::optional<int64_t> steps = steps_in(bits);
  return steps ? static_cast<uint64_t>(*steps) & low_bits(width_) : bits;
}

QuaternionSwap::QuaternionSwap(const RotationHint& hint)
    : unpacking_(hint.unpacking),
      most_(hint.most),
      span_(hint.span),
      per_step_(Real::reciprocal(hint.most)),
      scale_(0, hint.most, true) {}

bool QuaternionSwap::is_packed(const QuaternionWords& words) const {
  return words[0] < kPackedHeadLimit && std::max({words[1], words[2], words[3]}) <= most_;
}

uint32_t QuaternionSwap::unpack_component(uint32_t component) const {
  constexpr Real kMinusHalf = Real::of(-1, -1);
  const Real fraction = Real::of(component) * per_step_;
  if (unpacking_ == Unpacking::exact) return bits_of(kFloat32, (fraction + kMinusHalf) * span_);
  const Real single = rounded(kFloat32, fraction);
  return bits_of(kFloat32, unpacking_ == Unpacking::centred
                               ? rounded(kFloat32, single + kMinusHalf) * span_
                               : rounded(kFloat32, single * span_) + span_ * kMinusHalf);
}

QuaternionWords QuaternionSwap::unpack(const QuaternionWords& packed) const {
  const size_t largest = packed[0] & 3;
  QuaternionWords floats{};
  for (size_t at = 0; at < 3; ++at) floats[at + (at >= largest)] = unpack_component(packed[1 + at]);
  floats[largest] = predicted_largest(floats, largest) + unfold_sign(packed[0] >> 2);
  return floats;
}

std::optional<QuaternionWords> QuaternionSwap::pack(const QuaternionWords& floats) const {
  UnitQuaternion parts{};
  for (size_t at = 0; at < 4; ++at) parts[at] = unit_of_float(kFloat32.split(floats[at]));
  // Rounding may have made another component the largest.
  for (size_t turn = 0; turn < 4; ++turn) {
    const size_t largest = (largest_component(parts) + turn) % 4;
    const uint64_t miss =
        fold_sign(sign_extend(floats[largest] - predicted_largest(floats, largest), 32));
    QuaternionWords packed{static_cast<uint32_t>(largest | miss << 2)};
    bool fits = miss < kPackedHeadLimit / 4;
    for (size_t at = 0; at < 3 && fits; ++at) {
      const size_t own = at + (at >= largest);
      packed[1 + at] = (scale_.to_parts(parts[own]) + scale_.middle() + 8) >> 4;
      fits = packed[1 + at] <= most_ && unpack_component(packed[1 + at]) == floats[own];
    }
    if (fits) return packed;
  }
  return std::nullopt;
}

QuaternionWords QuaternionSwap::swap(const QuaternionWords& words) const {
  if (!is_packed(words)) return pack(words).value_or(words);
  const QuaternionWords floats = unpack(words);
  return !is_packed(floats) && pack(floats) == words ? floats : words;
}

uint64_t recoded_bits(const Column& column, const FieldHints& hints, uint64_t bits) {
  if (hints.reading == Reading::zigzag)
    return ((bits >> 1) ^ (0 - (bits & 1))) & low_bits(column.width);
  if (hints.reading == Reading::half) return schema::order_half(static_cast<uint16_t>(bits));
  if (hints.reading != Reading::steps) return bits;
  return StepSwap(column.format(), hints.step, hints.has_negative_zero).swap(bits);
}

void recode(const TablePlan& plan, std::span<uint8_t> records, Towards towards) {
  for (const uint16_t at : plan.recoded) recode_column(plan, plan.columns[at], records, towards);
  if (plan.unpacks_rotation()) recode_rotation(plan, records);
}

}  // namespace snaprelay::codec::records
