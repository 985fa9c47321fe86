#include "codec/encoder/records/series.hpp"

#include "codec/format/records/recoding.hpp"

namespace snaprelay::codec::records {

bool HintSearch::is_amount(size_t field) const {
  return !columns[field].discrete && !table().fields[field].bookkeeping && table().key != field &&
         hints.key != field;
}

bool HintSearch::is_float(size_t field) const {
  const Reading reading = hints.fields[field].reading;
  return reading == Reading::floating ||
         (reading == Reading::declared && columns[field].content == Content::floating);
}

FieldReader::FieldReader(const HintSearch& search, size_t field, const FieldHints& hints)
    : column_(search.columns[field]), hints_(hints), is_float_(search.is_float(field)) {
  column_.is_signed |= hints.reading != Reading::declared;
}

uint64_t FieldReader::bits(const uint8_t* record) const {
  return recoded_bits(column_, hints_, column_.load(record));
}

double FieldReader::value(const uint8_t* record) const {
  if (is_float_) return to_double(Real::of(column_.split(bits(record))));
  return static_cast<double>(column_.as_integer(bits(record)));
}

double FieldReader::change(const RecordPair& pair) const {
  if (column_.load(pair.now) == column_.load(pair.old)) return 0;
  if (is_float_) return value(pair.now) - value(pair.old);
  return static_cast<double>(sign_extend(bits(pair.now) - bits(pair.old), column_.width));
}

double to_double(Real value) {
  // Sums of squares of anything below this stay finite.
  constexpr int kMostExponent = 128;
  value.exponent = std::clamp(value.exponent, -kMostExponent - 64, kMostExponent - 64);
  return std::bit_cast<double>(bits_of(kFloat64, value));
}

Real to_real(double value, int bits) {
  return rounded({bits - 1, kFloat64.exponent_bits},
                 Real::of(kFloat64.split(std::bit_cast<uint64_t>(value))));
}

double median(std::vector<double> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

double fit_gain(std::span<const double> xs, std::span<const double> ys) {
  std::vector<std::pair<double, double>> ratios;
  double left = 0;
  for (size_t at = 0; at < xs.size(); ++at) {
    if (xs[at] == 0) continue;
    ratios.emplace_back(ys[at] / xs[at], std::abs(xs[at]));
    left += std::abs(xs[at]) / 2;
  }
  std::ranges::sort(ratios);
  for (const auto& [ratio, weight] : ratios) {
    left -= weight;
    if (left <= 0) return ratio;
  }
  return 0;
}

}  // namespace snaprelay::codec::records
