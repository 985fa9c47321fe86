#pragma once

#include "schema/schema.hpp"

// Frames that are their tables' records end to end.
namespace snaprelay::schema {

/// For all the kinds that one frame is tried as.
size_t steps_allowed(size_t frame_bytes);
bool split_fixed(const Kind& kind, Bytes frame, size_t& steps_left, Tables& out);
std::string fixed_misfit(const Kind& kind, Bytes frame);
bool join_fixed(const Kind& kind, std::span<const Bytes> records, Buffer& frame);

}  // namespace snaprelay::schema
