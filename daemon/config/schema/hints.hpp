#pragma once

#include <span>

#include "config/schema/line.hpp"
#include "schema/schema.hpp"

// What the words after a type do to its fields.
namespace snaprelay::config::compiler {

/// A field of a message while it is being laid out. An integer's size is all in `bit_width` until
/// it is given its place.
struct PendingField {
  schema::Field field;
  /// From the message down, such as "players[].position[1]".
  std::string path;
  /// Where it was named.
  const Token* word = nullptr;
  size_t table = 0;
  size_t index = 0;
  /// Its place among the values of the array or struct that holds it, if that holds nothing else.
  size_t sibling = 0;
  size_t siblings = 1;

  /// The hints that can only be resolved once the whole message is known.
  const Hint* key = nullptr;
  const Hint* tag = nullptr;
  const Hint* meaning = nullptr;
  const Hint* smoothing = nullptr;
};

constexpr bool is_whole_number(const schema::Field& field) {
  return schema::is_integer(field) && !field.half;
}

std::string_view meaning_word(schema::Meaning meaning);
/// How a field is smoothed if the schema does not say.
schema::Smoothing usual_smoothing(const schema::Field& field);

/// Applies one line's hints, other than `rate`, to all the fields that the line made at `path`.
void apply_hints(const std::vector<Hint>& hints, const std::string& path,
                 std::span<PendingField> slots);

/// Joins neighbours into vectors and quaternions, and fills in what was left unsaid.
void complete_hints(std::span<PendingField> slots);

/// "TEXT", or 0x and two digits a byte; of that size, if one is given.
Buffer tag_string(const Token& word, std::optional<size_t> size_bytes);
/// As two's complement. It must fit in the field.
uint64_t tag_number(const Token& word, const schema::Field& field);

/// Sets the kind's tag from the `tag` hints of the slots, which have their places.
void collect_tag(std::span<const PendingField> slots, schema::Kind& kind);

}  // namespace snaprelay::config::compiler
