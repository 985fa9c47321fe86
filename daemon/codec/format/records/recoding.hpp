#pragma once

#include "codec/format/records/plan.hpp"

// Maps the bits of hinted fields onto integers that are easier to predict, one to one, so that any
// bit pattern comes through. A state holds the mapped records.
namespace snaprelay::codec::records {

/// Swaps the floats that are whole numbers of steps with those numbers. As floats, such small
/// integers would be subnormal or NaN, so games next to never send them.
class StepSwap {
 public:
  StepSwap(FloatFormat format, Real step, bool has_negative_zero);

  uint64_t swap(uint64_t bits) const;
  /// Nothing unless the float is on the grid.
  std::optional<int64_t> steps_in(uint64_t bits) const;

 private:
  uint64_t float_of(int64_t steps) const;

  FloatFormat format_;
  int width_;
  /// Fewer steps than this are far enough apart as floats to be told from each other.
  uint64_t limit_;
  Real step_;
  Real inverse_;
  bool has_negative_zero_;
};

using QuaternionWords = std::array<uint32_t, 4>;

/// Swaps four floats that were unpacked from a smallest-three quaternion with its integers. Above
/// its two lowest bits, the first integer says how far the largest float is from its prediction.
class QuaternionSwap {
 public:
  explicit QuaternionSwap(const RotationHint& hint);

  QuaternionWords swap(const QuaternionWords& words) const;
  /// Nothing unless the floats were unpacked in this way.
  std::optional<QuaternionWords> pack(const QuaternionWords& floats) const;

 private:
  bool is_packed(const QuaternionWords& words) const;
  uint32_t unpack_component(uint32_t component) const;
  QuaternionWords unpack(const QuaternionWords& packed) const;

  Unpacking unpacking_;
  uint32_t most_;
  Real span_;
  Real per_step_;
  ComponentScale scale_;
};

/// One value of a column, on its way to an integer.
uint64_t recoded_bits(const Column& column, const FieldHints& hints, uint64_t bits);

enum class Towards : uint8_t { integers, frame };

/// Changes a table's records in place.
void recode(const TablePlan& plan, std::span<uint8_t> records, Towards towards);

}  // namespace snaprelay::codec::records
