#pragma once

#include <optional>

#include "codec/format/records/record_codec.hpp"

// A prior is what a profile holds of the record codec's statistics: frame -1 of each kind.
namespace snaprelay::codec::records {

/// What these states of one direction have learned, without any frame's content: the last state of
/// each kind counts. Kinds that would take it past `limit_bytes` are left out.
Buffer make_prior(const Model* model, std::span<const Bytes> states, size_t limit_bytes);

/// The row of states that serves as Basis::prior. Nothing unless the bytes, which may come from
/// anywhere, are a sound prior.
std::optional<Buffer> read_prior(const Model* model, Bytes prior);

}  // namespace snaprelay::codec::records
