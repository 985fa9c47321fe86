#include "codec/format/records/hints.hpp"

namespace snaprelay::codec::records {
namespace {

// The flags of a table, of a field above its Reading, and of a rotation above its Unpacking.
constexpr uint8_t kHasKey = 1, kOwnTicks = 2, kSporadic = 4, kHasRotation = 8, kHasTicks = 16;
constexpr uint8_t kNegativeZero = 8, kHasPeriod = 16, kHasRate = 32, kHasCommon = 64;
constexpr uint8_t kHasLargest = 4, kWFirst = 8, kSpinLocal = 16, kHasSpin = 32;
/// In place of a field's flags: the hints of the field before, with its rate as far away.
constexpr uint8_t kAsBefore = 128;

/// Keeps every multiple of a step a normal float.
constexpr int kMaxHintExponent = 80;
/// Integer components of more bits would overflow the rotation's arithmetic.
constexpr int64_t kMaxHintedRange = 1 << 21;

constexpr uint8_t flag_if(bool condition, uint8_t flag) { return condition ? flag : 0; }

void write_signed(int64_t value, Writer& out) { out.varint(fold_sign(value)); }
int64_t read_signed(Reader& in) { return static_cast<int64_t>(unfold_sign(in.varint())); }

void write_real(Real value, Writer& out) {
  // A real cannot be 0, and a fit that gave that is as good as any wrong hint.
  const int zeros = __builtin_ctzll(value.mantissa | uint64_t{1} << 63);
  out.varint((value.mantissa >> zeros & ~uint64_t{1}) | value.negative);
  write_signed(value.exponent + 63, out);
}

Real read_real(Reader& in) {
  const uint64_t odd = in.varint();
  const int64_t top = read_signed(in);
  if (magnitude(top) > kMaxHintExponent) in.fail();
  const uint64_t mantissa = Real::of(odd | 1, 0, false).mantissa;
  return {mantissa, in.ok() ? static_cast<int>(top) - 63 : 0, (odd & 1) != 0};
}

void write_rate(const RateHint& rate, size_t own, Writer& out) {
  write_signed(int64_t{rate.field} - static_cast<int64_t>(own), out);
  write_real(rate.gain, out);
  write_signed(rate.zero, out);
}

RateHint read_rate(size_t own, Reader& in) {
  return {static_cast<uint16_t>(own + unfold_sign(in.varint())), read_real(in),
          static_cast<int32_t>(read_signed(in))};
}

Buffer field_bytes(const FieldHints& hints, size_t own) {
  Buffer bytes;
  Writer out(bytes);
  out.u8(static_cast<uint8_t>(hints.reading) | flag_if(hints.has_negative_zero, kNegativeZero) |
         flag_if(!hints.period.is_zero(), kHasPeriod) | flag_if(hints.rate.has_value(), kHasRate) |
         flag_if(!hints.common.empty(), kHasCommon));
  if (hints.reading == Reading::steps) write_real(hints.step, out);
  if (!hints.period.is_zero()) write_real(hints.period, out);
  if (hints.rate) write_rate(*hints.rate, own, out);
  if (!hints.common.empty()) out.u8(hints.common.size());
  for (const uint64_t value : hints.common) out.varint(value);
  return bytes;
}

FieldHints read_field_hints(size_t own, Reader& in) {
  const uint8_t flags = in.u8();
  FieldHints hints{.reading = static_cast<Reading>(flags & 7),
                   .has_negative_zero = (flags & kNegativeZero) != 0};
  if (hints.reading == Reading::steps) hints.step = read_real(in);
  if ((flags & kHasPeriod) != 0) hints.period = read_real(in);
  if ((flags & kHasRate) != 0) hints.rate = read_rate(own, in);
  if ((flags & kHasCommon) != 0) hints.common.resize(in.u8());
  for (uint64_t& value : hints.common) value = in.varint();
  return hints;
}

void write_rotation(const RotationHint& rotation, Writer& out) {
  out.u8(static_cast<uint8_t>(rotation.unpacking) | flag_if(rotation.has_largest, kHasLargest) |
         flag_if(rotation.is_w_first, kWFirst) | flag_if(rotation.is_spin_local, kSpinLocal) |
         flag_if(rotation.spin.has_value(), kHasSpin));
  out.varint(rotation.first);
  write_signed(rotation.least, out);
  write_signed(rotation.most, out);
  if (rotation.unpacking != Unpacking::none) write_real(rotation.span, out);
  if (rotation.spin) write_rate(*rotation.spin, rotation.first, out);
}

RotationHint read_rotation(Reader& in) {
  const uint8_t flags = in.u8();
  RotationHint rotation{static_cast<uint16_t>(in.varint()),
                        (flags & kHasLargest) != 0,
                        (flags & kWFirst) != 0,
                        (flags & kSpinLocal) != 0,
                        static_cast<int32_t>(read_signed(in)),
                        static_cast<int32_t>(read_signed(in)),
                        static_cast<Unpacking>(flags & 3)};
  if (rotation.unpacking != Unpacking::none) rotation.span = read_real(in);
  if ((flags & kHasSpin) != 0) rotation.spin = read_rate(rotation.first, in);
  return rotation;
}

void write_table_hints(const TableHints& hints, Writer& out) {
  out.u8(flag_if(hints.key.has_value(), kHasKey) | flag_if(hints.has_own_ticks, kOwnTicks) |
         flag_if(hints.is_sporadic, kSporadic) | flag_if(hints.rotation.has_value(), kHasRotation) |
         flag_if(hints.ticks_per_frame != 1, kHasTicks));
  if (hints.key) out.varint(*hints.key);
  if (hints.ticks_per_frame != 1) out.u8(hints.ticks_per_frame);
  if (hints.rotation) write_rotation(*hints.rotation, out);
  Buffer last;
  for (size_t index = 0, next = 0; index < hints.fields.size(); ++index) {
    if (hints.fields[index] == FieldHints{}) continue;
    out.varint(index + 1 - next);
    next = index + 1;
    Buffer own = field_bytes(hints.fields[index], index);
    own == last ? out.u8(kAsBefore) : out.raw(own);
    last = std::move(own);
  }
  out.u8(0);
}

TableHints read_table_hints(size_t field_count, Reader& in) {
  const uint8_t flags = in.u8();
  TableHints hints{.has_own_ticks = (flags & kOwnTicks) != 0,
                   .is_sporadic = (flags & kSporadic) != 0,
                   .fields = std::vector<FieldHints>(field_count)};
  if ((flags & kHasKey) != 0) hints.key = static_cast<uint16_t>(in.varint());
  if ((flags & kHasTicks) != 0) hints.ticks_per_frame = in.u8();
  if ((flags & kHasRotation) != 0) hints.rotation = read_rotation(in);
  Reader last({});
  for (uint64_t next = 0, gap = in.varint(); gap != 0; gap = in.varint()) {
    if (gap > field_count - next) {
      in.fail();
      break;
    }
    next += gap;
    const bool repeats = Reader(in).u8() == kAsBefore;
    if (!repeats) last = in;
    Reader again = last;
    hints.fields[next - 1] = read_field_hints(next - 1, repeats ? again : in);
    if (repeats) in.u8();
  }
  return hints;
}

bool are_numbers(const schema::Table& table, size_t first, size_t count) {
  return first + count <= table.fields.size() &&
         std::none_of(&table.fields[first], &table.fields[first] + count,
                      [](const schema::Field& field) { return field.type == schema::Type::bytes; });
}

bool suits_field(const schema::Table& table, size_t index, const FieldHints& hints) {
  if (hints == FieldHints{}) return true;
  const schema::Field& field = table.fields[index];
  const bool is_float = hints.reading == Reading::floating || hints.reading == Reading::steps;
  const uint64_t most = low_bits(static_cast<int>(schema::width_bits(field)));
  return are_numbers(table, index, 1) && hints.reading <= Reading::steps &&
         (!is_float || may_be_float(field)) && !hints.step.negative && !hints.period.negative &&
         (hints.reading != Reading::half || schema::width_bits(field) == 16) &&
         (!hints.rate || are_numbers(table, hints.rate->field, 1)) &&
         hints.common.size() <= kMaxCommonValues &&
         std::ranges::all_of(hints.common, [&](uint64_t value) { return value <= most; });
}

bool suits_rotation(const schema::Table& table, const TableHints& hints) {
  const RotationHint& rotation = *hints.rotation;
  const int64_t range = int64_t{rotation.most} - rotation.least;
  if (!are_numbers(table, rotation.first, 4) || range < 0 || range > kMaxHintedRange) return false;
  if (rotation.has_largest && schema::width_bits(table.fields[rotation.first]) < 2) return false;
  if (rotation.spin &&
      (!are_numbers(table, rotation.spin->field, 3) ||
       (rotation.spin->field + 3 > rotation.first && rotation.spin->field < rotation.first + 4))) {
    return false;
  }
  if (rotation.unpacking == Unpacking::none) return true;
  for (size_t index = rotation.first; index < rotation.first + 4U; ++index) {
    if (!may_be_float(table.fields[index]) || table.fields[index].size_bytes != 4 ||
        hints.fields[index].reading != Reading::integer) {
      return false;
    }
  }
  return rotation.has_largest && rotation.least == 0 && rotation.most > 0;
}

bool suits_table(const schema::Table& table, const TableHints& hints) {
  for (size_t index = 0; index < table.fields.size(); ++index) {
    if (!suits_field(table, index, hints.fields[index])) return false;
  }
  return (!hints.key || are_numbers(table, *hints.key, 1)) && hints.ticks_per_frame >= 1 &&
         hints.ticks_per_frame <= kMaxTicksPerFrame &&
         (!hints.rotation || suits_rotation(table, hints));
}

}  // namespace

void write_hints(const Hints& hints, Writer& out) {
  for (const TableHints& table : hints) write_table_hints(table, out);
}

std::optional<Hints> read_hints(const schema::Kind& kind, Bytes bytes) {
  Reader in(bytes);
  Hints hints;
  for (const schema::Table& table : kind.tables) {
    hints.push_back(read_table_hints(table.fields.size(), in));
    if (!in.ok() || !suits_table(table, hints.back())) return std::nullopt;
  }
  return in.remaining() == 0 ? std::optional(std::move(hints)) : std::nullopt;
}

}  // namespace snaprelay::codec::records
