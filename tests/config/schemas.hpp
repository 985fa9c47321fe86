#pragma once

#include <gtest/gtest.h>

#include "config/input/error.hpp"
#include "config/schema/file.hpp"

namespace snaprelay::config {

/// A schema whose one message has these fields, the first of them on line 4 from column 5.
inline std::string message_of(std::initializer_list<std::string> lines) {
  std::string text = "version: 1\nto_client:\n  state:\n";
  for (const std::string& line : lines) text += "    " + line + "\n";
  return text;
}

inline schema::Kind kind_of(std::initializer_list<std::string> lines) {
  return parse_schema(message_of(lines), "s.yaml").kinds.at(0);
}

inline std::string schema_error(const std::string& text) {
  try {
    parse_schema(text, "s.yaml");
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

/// The name of the message that the frame is; empty if none.
inline std::string matched(const schema::Schema& schema, const Buffer& frame) {
  schema::Tables tables;
  if (!schema::split_frame(schema, Direction::to_client, frame, tables)) return "";
  Buffer joined;
  EXPECT_TRUE(schema::join_frame(schema.kinds[tables.kind], tables.records, joined));
  EXPECT_EQ(joined, frame);
  return schema.kinds[tables.kind].name;
}

inline Buffer wire_form(const schema::Schema& schema) {
  Buffer bytes;
  Writer out(bytes);
  schema::write_schema(schema, out);
  return bytes;
}

}  // namespace snaprelay::config
