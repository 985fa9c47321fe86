#pragma once

#include "schema/serialisation.hpp"

// What the surveys of Protobuf and MessagePack share.
namespace snaprelay::schema {

/// Values that stand in the same place of their messages, as they were written.
using Samples = std::vector<Bytes>;

/// Deeper values are kept as bytes.
inline constexpr size_t kMaxSurveyDepth = 12;
/// Numbers that always come in the same count become fields up to this many, since fields follow
/// their entity and a nested array's records do not.
inline constexpr size_t kMaxSurveyedTuple = 32;

/// A string takes two columns, and marks take more, so this leaves room in one record.
inline constexpr size_t kMaxSurveyedValues = kMaxFieldsPerTable / 4;

/// What is left of a kind's limits. Whatever does not fit stays unknown, or is kept as bytes.
struct SurveyBudget {
  /// Each array may need a spill table too, and so may the message.
  size_t arrays = kMaxTablesPerKind / 2 - 1;
  size_t values = kMaxSurveyedValues;
};

/// A text with room in its record for the samples, unless they are long.
Node text_for(const Samples& texts);

/// Whether these are one whole message or value.
bool is_protobuf(Bytes bytes);
bool is_msgpack(Bytes bytes);
Node survey_protobuf(const Samples& messages);
Node survey_msgpack(const Samples& values);

}  // namespace snaprelay::schema
