#pragma once

#include "config/schema/line.hpp"
#include "schema/serialisation.hpp"

// The types that a schema need not define.
namespace snaprelay::config::compiler {

struct BuiltIn {
  /// Its type, byte order and size. An integer's size is all in `bit_width`.
  schema::Field field;
  schema::Encoding encoding = schema::Encoding::plain;
  /// Protobuf's fixed32 and the like, which are no varints there.
  bool fixed_width = false;
  bool boolean = false;
  /// `align`, which is no value.
  bool padding = false;
  /// A name such as "float", which says too little outside Protobuf and MessagePack.
  bool foreign = false;
};

/// u1 to u64, i1 to i64, f32 and f64, each perhaps ending in "le" or "be"; and bytes.
std::optional<schema::Field> reserved_type(std::string_view spelling, bool big_endian);
/// Also the types that are newer than version 1, whose names a file may have for its own.
std::optional<BuiltIn> built_in_type(std::string_view spelling, bool big_endian);
[[noreturn]] void fail_unknown_type(const Token& name, const yaml::Words& defined);
[[noreturn]] void fail_foreign_type(const Token& name);

}  // namespace snaprelay::config::compiler
