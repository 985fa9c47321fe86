#pragma once

#include "codec/encoder/records/samples.hpp"

// The values of sampled fields as numbers, and the little statistics that hints are found with.
namespace snaprelay::codec::records {

/// A table whose hints are being found.
struct HintSearch {
  const schema::Kind& kind;
  size_t table_index;
  const TableSamples& samples;
  /// By field, as they are without hints.
  std::vector<Column> columns;
  bool has_clock = false;
  TableHints hints;

  const schema::Table& table() const { return kind.tables[table_index]; }
  /// Whether it holds amounts of the game's, and is not the key.
  bool is_amount(size_t field) const;
  bool is_float(size_t field) const;
};

/// Reads a field as its hints say.
class FieldReader {
 public:
  FieldReader(const HintSearch& search, size_t field, const FieldHints& hints);
  FieldReader(const HintSearch& search, size_t field)
      : FieldReader(search, field, search.hints.fields[field]) {}

  uint64_t bits(const uint8_t* record) const;
  /// 0 for what is no normal float.
  double value(const uint8_t* record) const;
  /// An integer's wraps around at its width.
  double change(const RecordPair& pair) const;

 private:
  Column column_;
  FieldHints hints_;
  bool is_float_;
};

double to_double(Real value);
/// Rounded to so many bits, which keeps a hint short.
Real to_real(double value, int bits = 53);

double median(std::vector<double> values);

/// The g that makes the sum of |y - g x| least. Unlike least squares, it ignores the few records
/// that collide or teleport.
double fit_gain(std::span<const double> xs, std::span<const double> ys);

}  // namespace snaprelay::codec::records
