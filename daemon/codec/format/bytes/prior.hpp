#pragma once

#include <optional>

#include "base/bytes.hpp"

// A prior is what a profile holds of a state that serves as frame -1.
namespace snaprelay::codec::bytewise {

/// What `state` has learned, with no byte of any frame and nothing that says which bytes follow
/// which. Empty if it would exceed `limit_bytes`.
Buffer make_prior(Bytes state, size_t limit_bytes);

/// The same with as much content as fits: the frame, its history and the table of contexts.
Buffer make_content_prior(Bytes state, size_t limit_bytes);

/// The state. Nothing unless the bytes, which may come from anywhere, are a sound prior.
std::optional<Buffer> read_prior(Bytes prior);

}  // namespace snaprelay::codec::bytewise
