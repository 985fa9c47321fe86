#pragma once

#include "base/bytes.hpp"

namespace snaprelay::codec::records {

inline constexpr size_t kLeastTiledRecords = 3;
/// The members of any struct repeat at shorter strides, so such an array must have a count and fill
/// the frame.
inline constexpr size_t kLeastPlainStride = 5;

/// The distances at which some stretch of the frame repeats itself, the clearest first.
std::vector<size_t> likely_strides(Bytes frame);

}  // namespace snaprelay::codec::records
