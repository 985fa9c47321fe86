#pragma once

#include "codec/format/records/layout.hpp"

namespace snaprelay::codec::records {

/// How many records each part has.
using Counts = std::array<size_t, kMaxParts>;

/// Cuts a frame into a layout's parts, which a decoder only joins. False if it does not fit. Arrays
/// with no count field keep their `usual` length, but for one that takes up the difference; failing
/// that, they are all as long.
bool split_by_layout(const Layout& layout, Bytes frame, const Counts& usual,
                     std::vector<Bytes>& tables);

}  // namespace snaprelay::codec::records
