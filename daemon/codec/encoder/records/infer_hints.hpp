#pragma once

#include "codec/encoder/records/series.hpp"

// Finds the hints of version 2 for any kind, whether a schema declared it or it was inferred.
namespace snaprelay::codec::records {

struct FoundHints {
  /// Empty if there is nothing to say.
  Hints hints;
  /// The same for records that rest between updates, if the samples have such; else empty.
  Hints sporadic;
};

/// `plan` is the kind's without hints, and `tables` has samples for each of its tables.
FoundHints find_hints(const schema::Kind& kind, const Plan& plan,
                      std::vector<TableSamples>& tables);

// The steps of the search, in their order.

/// Floats, grids and zigzag.
void find_readings(HintSearch& search);
/// Four fields that are a quaternion, and whether it was unpacked from integers.
std::vector<RotationHint> find_rotations(HintSearch& search);
/// Which field is another's rate, and how time passes. Returns the ticks of each sampled pair.
std::vector<double> find_rates(HintSearch& search, std::span<const RotationHint> rotations);
/// Settles on one of the rotations, with its spin if it has one.
void find_spin(HintSearch& search, std::span<const RotationHint> rotations,
               std::span<const double> ticks);
/// Periods and common values.
void find_value_hints(HintSearch& search);

}  // namespace snaprelay::codec::records
