#pragma once

#include "codec/encoder/records/series.hpp"

// Finds how time passes for records whose rates are known.
namespace snaprelay::codec::records {

/// A way to read a field as a rate: for each pair, its mean times the frames between them.
struct RateSeries {
  size_t field;
  Reading reading;
  int32_t zero;
  std::vector<double> travel;
  /// The same for half its change.
  std::vector<double> bend;
};

struct FoundRate {
  size_t field = 0;
  std::vector<double> changes;
  const RateSeries* rate = nullptr;
  /// For a frame.
  double gain = 0;
  double saved_bits = 0;
};

/// Adds the rates to the hints, with their gains for a tick. Returns the ticks of each sampled
/// pair.
std::vector<double> hint_rates(HintSearch& search, const std::vector<FoundRate>& found);

}  // namespace snaprelay::codec::records
