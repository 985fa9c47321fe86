// Finds how each field is best read, by itself: its type, grid, period and common values.
#include <numbers>

#include "codec/encoder/records/infer_hints.hpp"
#include "codec/format/records/recoding.hpp"
#include "schema/recognise/recognise.hpp"

namespace snaprelay::codec::records {
namespace {

/// A grid is believed once the chance of the sampled values lying on it is below 2^-this.
constexpr int kGridEvidenceBits = 28;
/// Steps of 1/n are tried up to here, which takes in 1/255, 1/360 and 1/1000.
constexpr uint32_t kMostDivisor = 1024;

/// A float field's distinct values, without the zeros.
struct FloatValues {
  FloatFormat format;
  std::vector<uint64_t> bits;
  bool has_negative_zero = false;
  /// All are multiples of 2 to this power.
  int lowest = INT32_MAX;
  /// The one with the most bits below the point, which most quickly rules out a step.
  double finest = 0;
};

FloatValues float_values(const Column& column, const TableSamples& samples) {
  FloatValues values{column.format()};
  for (const uint8_t* record : samples.records) {
    const uint64_t bits = column.load(record);
    const FloatParts parts = column.split(bits);
    values.has_negative_zero |= bits == uint64_t{1} << (column.width - 1);
    if (!parts.normal) continue;
    values.bits.push_back(bits);
    if (lowest_exponent(parts) >= values.lowest) continue;
    values.lowest = lowest_exponent(parts);
    values.finest = to_double(Real::of(parts));
  }
  std::ranges::sort(values.bits);
  values.bits.erase(std::unique(values.bits.begin(), values.bits.end()), values.bits.end());
  return values;
}

bool lie_on_grid(const FloatValues& values, Real step, int evidence_bits) {
  const StepSwap swap(values.format, step, values.has_negative_zero);
  size_t misses = 0;
  for (const uint64_t bits : values.bits) {
    const std::optional<int64_t> steps = swap.steps_in(bits);
    if (!steps && ++misses * 32 > values.bits.size()) return false;
    if (steps) evidence_bits -= values.format.fraction_bits - bit_length(magnitude(*steps));
  }
  return evidence_bits <= 0;
}

/// A game either divides by the steps in a unit, or multiplies by a step that it has rounded.
std::optional<Real> try_step(const FloatValues& values, double step, int evidence_bits) {
  const double steps = values.finest / step;
  if (std::abs(steps - std::round(steps)) > std::abs(steps) * 0x1p-22 || step < 0x1p-60 ||
      step > 0x1p60)
    return std::nullopt;
  const double divisor = std::round(1 / step);
  const bool divides = divisor >= 1 && divisor < 0x1p31 && std::abs(divisor * step - 1) < 1e-9;
  const Real precise = divides ? Real::reciprocal(static_cast<uint32_t>(divisor)) : to_real(step);
  // 40 bits round a quotient as a float does, and are shorter to send.
  const Real quotient = values.format.fraction_bits < 40 ? rounded({39, 11}, precise) : precise;
  for (const Real variant : {quotient, rounded(values.format, precise)}) {
    if (lie_on_grid(values, variant, evidence_bits)) return variant;
  }
  return std::nullopt;
}

/// Binary grids need no hint, since both ends learn them.
std::optional<Real> find_step(const FloatValues& values, double declared) {
  if (declared > 0) {
    if (const std::optional<Real> step = try_step(values, declared, 0)) return step;
  }
  if (values.bits.size() < 3) return std::nullopt;
  const double binary_step = std::ldexp(1, values.lowest);
  std::optional<Real> found;
  const auto consider = [&](double step) {
    if (!found && step > 2 * binary_step) found = try_step(values, step, kGridEvidenceBits);
  };
  for (uint32_t divisor = 3; divisor <= kMostDivisor && !found; ++divisor) consider(1.0 / divisor);
  for (const double divisor : {2e3, 1e4, 32767.0, 65535.0, 1e5, 1e6}) consider(1 / divisor);
  for (int bits = 6; bits <= 16; ++bits) consider(std::ldexp(2 * std::numbers::pi, -bits));
  return found;
}

double summed_change_bits(const FieldReader& reader, const TableSamples& samples) {
  double bits = 0;
  for (const RecordPair& pair : samples.pairs)
    bits += bit_length(static_cast<uint64_t>(std::abs(reader.change(pair))));
  return bits;
}

void find_reading(HintSearch& search, size_t field) {
  const Column& column = search.columns[field];
  const schema::Field& declared = search.table().fields[field];
  FieldHints& hints = search.hints.fields[field];
  if (declared.half) {
    hints.reading = Reading::half;
  } else if (search.kind.serialisation != nullptr &&
             schema::may_be_zigzag(search.kind, search.table_index, field)) {
    // Changes of a zigzag number are twice as large as they need be, or change its sign.
    const double plain = summed_change_bits({search, field}, search.samples);
    if (summed_change_bits({search, field, {Reading::zigzag}}, search.samples) < 0.95 * plain - 4)
      hints.reading = Reading::zigzag;
  } else if (column.content == Content::floating ||
             (may_be_float(declared) && holds_floats(column, search.samples.records))) {
    if (column.content != Content::floating) hints.reading = Reading::floating;
    const FloatValues values = float_values(column, search.samples);
    if (const std::optional<Real> step = find_step(values, declared.step))
      hints = {Reading::steps, *step, values.has_negative_zero};
  }
}

void find_period(HintSearch& search, size_t field) {
  FieldHints& hints = search.hints.fields[field];
  const double step = hints.reading == Reading::steps ? to_double(hints.step) : 1;
  const double declared = search.table().fields[field].period;
  if (declared > 0 && hints.reading == Reading::steps && declared / step < 0x1p40)
    hints.period = to_real(std::round(declared / step));
  if (declared > 0 || hints.rate) return;
  const FieldReader reader(search, field);
  std::vector<double> sizes;
  std::vector<double> values;
  for (const RecordPair& pair : search.samples.pairs) {
    const double change = reader.change(pair);
    if (change == 0) continue;
    sizes.push_back(std::abs(change));
    values.push_back(reader.value(pair.now));
  }
  if (sizes.size() < 16) return;
  const double most = std::ranges::max(sizes);
  const double range = std::ranges::max(values) - std::ranges::min(values);
  const bool is_whole = !search.is_float(field) && hints.reading != Reading::steps;
  for (const double period :
       {is_whole ? std::exp2(std::ceil(std::log2(most + 1))) : 2 * std::numbers::pi / step,
        360 / step}) {
    // A value that wraps makes short steps and steps of nearly a period, and few between.
    const auto between = std::ranges::count_if(
        sizes, [&](double size) { return size > period / 4 && size < period * 3 / 4; });
    if (most > period || range > period || most < period * 7 / 8 || period < (is_whole ? 64 : 6) ||
        period > 0x1p24 || 16 * between > std::ssize(sizes) || median(sizes) > period / 8)
      continue;
    hints.period = to_real(search.is_float(field) ? period : std::round(period), 24);
    return;
  }
}

/// Such as a top speed, or 0. A column with few values needs no hint, since guesses find them.
void find_common_values(HintSearch& search, size_t field) {
  const FieldReader reader(search, field);
  const Column& column = search.columns[field];
  std::vector<uint64_t> values;
  double change_bits = 0;
  for (const RecordPair& pair : search.samples.pairs) {
    if (column.load(pair.now) == column.load(pair.old)) continue;
    values.push_back(reader.bits(pair.now));
    change_bits +=
        bit_length(magnitude(sign_extend(values.back() - reader.bits(pair.old), column.width)));
  }
  std::ranges::sort(values);
  std::vector<std::pair<size_t, uint64_t>> counts;
  for (const uint64_t value : values) {
    if (counts.empty() || counts.back().second != value) counts.emplace_back(0, value);
    ++counts.back().first;
  }
  std::ranges::sort(counts, std::greater());
  const auto all = static_cast<double>(values.size());
  std::vector<uint64_t> common;
  double saved_bits = 0;
  double others = all;
  for (const auto& [count, value] : counts) {
    const auto hits = static_cast<double>(count);
    const double saving = change_bits / all - std::log2(all / (hits - 1));
    if (count < 3 || saving < 2 || common.size() == kMaxCommonValues) break;
    common.push_back(value);
    saved_bits += (hits - 1) * saving;
    others -= hits;
  }
  if (others < 4 || saved_bits - others * std::log2(all / others) < all / 2 + 16) return;
  std::ranges::sort(common);
  search.hints.fields[field].common = std::move(common);
}

}  // namespace

void find_readings(HintSearch& search) {
  for (size_t field = 0; field < search.columns.size(); ++field) {
    if (search.is_amount(field)) find_reading(search, field);
  }
}

void find_value_hints(HintSearch& search) {
  const std::optional<RotationHint>& rotation = search.hints.rotation;
  for (size_t field = 0; field < search.columns.size(); ++field) {
    if (!search.is_amount(field) || (rotation && field - rotation->first < 4)) continue;
    find_period(search, field);
    if (!search.hints.fields[field].rate) find_common_values(search, field);
  }
}

}  // namespace snaprelay::codec::records
