#pragma once

#include <gmock/gmock.h>

#include <bit>

#include "config/schemas.hpp"
#include "schema/expanded.hpp"

namespace snaprelay::config {

/// Bytes from pairs of hexadecimal digits and 'text'.
inline Buffer bytes_of(std::string_view text) {
  Buffer bytes;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\'') {
      while (text[++at] != '\'') bytes.push_back(text[at]);
    } else if (text[at] != ' ') {
      bytes.push_back(std::stoi(std::string(text.substr(at++, 2)), nullptr, 16));
    }
  }
  return bytes;
}

/// As a client has it, after it has crossed the link.
inline schema::Schema received(const schema::Schema& schema) {
  const Buffer wire = wire_form(schema);
  Reader in(wire);
  const std::optional<schema::Schema> copy = schema::read_schema(in);
  EXPECT_TRUE(copy && in.remaining() == 0);
  return copy.value_or(schema);
}

inline schema::Schema schema_of(const std::string& top, std::initializer_list<std::string> lines) {
  return received(parse_schema(top + "\n" + message_of(lines), "s.yaml"));
}

inline std::string value_text(const schema::Field& field, const uint8_t* record) {
  if (field.type == schema::Type::bytes) {
    const std::string_view text = as_text({record + field.offset_bytes, field.size_bytes});
    return std::string(text.substr(0, text.find('\0')));
  }
  const uint64_t bits = schema::load_bits(field, record);
  if (field.type == schema::Type::unsigned_integer) return std::to_string(bits);
  if (field.type == schema::Type::signed_integer) {
    return std::to_string(field.size_bytes == 4 ? static_cast<int32_t>(bits)
                                                : static_cast<int64_t>(bits));
  }
  return testing::PrintToString(field.size_bytes == 4
                                    ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                                    : std::bit_cast<double>(bits));
}

/// The game's values in a frame, as "1 2 | 3 4, 5 6" by table and record; or why it does not fit.
/// The frame must also come back from its tables, and from its expanded form.
inline std::string values_in(const schema::Schema& schema, const Buffer& frame) {
  schema::Tables tables;
  if (!schema::split_frame(schema, Direction::to_client, frame, tables)) {
    return schema::explain_misfit(schema, Direction::to_client, frame);
  }
  const schema::Kind& kind = schema.kinds[tables.kind];
  EXPECT_EQ(matched(schema, frame), kind.name);
  size_t index = 0;
  Buffer expanded;
  Buffer again;
  EXPECT_TRUE(schema::expand_frame(schema, Direction::to_client, frame, index, expanded) &&
              schema::contract_frame(kind, expanded, again));
  EXPECT_EQ(again, frame);

  std::string text;
  for (index = 0; index < kind.tables.size(); ++index) {
    const schema::Table& table = kind.tables[index];
    for (size_t at = 0; at < tables.records[index].size(); at += table.record_bytes) {
      const char* gap = at == 0 ? " | " : ", ";
      for (const schema::Field& field : table.fields) {
        if (field.bookkeeping) continue;
        text += (text.empty() ? "" : gap) + value_text(field, &tables.records[index][at]);
        gap = " ";
      }
    }
  }
  return text;
}

inline std::string values_in(const schema::Schema& schema, std::string_view frame) {
  return values_in(schema, bytes_of(frame));
}

/// The frame after `change` has worked on its tables, as playout does; empty if it cannot be said.
template <typename Change>
Buffer changed(const schema::Schema& schema, std::string_view frame, Change change) {
  schema::Tables tables;
  const Buffer bytes = bytes_of(frame);
  EXPECT_TRUE(schema::split_frame(schema, Direction::to_client, bytes, tables));
  std::vector<Buffer> copies;
  copies.reserve(tables.records.size());
  for (const Bytes records : tables.records) copies.emplace_back(records.begin(), records.end());
  change(copies);
  Buffer out;
  const std::vector<Bytes> views(copies.begin(), copies.end());
  return schema::join_frame(schema.kinds[tables.kind], views, out) ? out : Buffer{};
}

inline void set_word(Buffer& records, size_t word, int32_t value) {
  for (size_t i = 0; i < 4; ++i) records.at(4 * word + i) = value >> (8 * i);
}

}  // namespace snaprelay::config
