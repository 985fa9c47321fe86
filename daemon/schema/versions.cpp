#include "schema/versions.hpp"

#include <algorithm>

namespace snaprelay::schema {
namespace {

/// Version 1 would take a scaled rate as it stands, and an f16 for an integer.
bool rate_misleads(const Table& table, const Field& field) {
  return field.rate_field &&
         ((field.rate_scale != 0 && field.rate_scale != 1) || table.fields[*field.rate_field].half);
}

/// A vector is of no use without one of its components, nor a quaternion's index without it.
bool depends_on_half(const Table& table, size_t index) {
  if (table.fields[index].meaning == Meaning::quaternion_largest) ++index;
  const Field& field = table.fields[index];
  const auto first = table.fields.begin() + static_cast<ptrdiff_t>(index - field.component);
  return std::any_of(first, first + field.components, [](const Field& part) { return part.half; });
}

Field without_hints(const Field& field) {
  Field bare{field.name,       field.type,      field.offset_bytes, field.size_bytes,
             field.big_endian, field.bit_shift, field.bit_width};
  bare.role = field.role;
  return bare;
}

Kind lower_kind(Kind kind, std::vector<std::string>& losses) {
  for (Table& table : kind.tables) {
    const Table original = table;
    for (size_t index = 0; index < table.fields.size(); ++index) {
      Field& field = table.fields[index];
      const auto lose = [&](const char* what) {
        const std::string array = table.name == kind.name ? "" : table.name + "[].";
        if (field.component == 0) {
          losses.push_back("\"" + array + field.name + "\" of \"" + kind.name + "\" " + what);
        }
      };
      if (depends_on_half(original, index)) {
        lose("is an f16, which they do not smooth");
        field = without_hints(field);
      } else if (rate_misleads(original, field)) {
        lose("has a rate that they cannot read, so they measure its speed");
        field.rate_field.reset();
        field.rate_scale = 0;
      }
    }
  }
  return kind;
}

Schema lower_schema(const Schema& schema, std::vector<std::string>& losses) {
  Schema lowered{schema.name};
  for (const Kind& kind : schema.kinds) {
    if (kind.serialisation) {
      losses.push_back("\"" + kind.name +
                       "\" is coded as if there were no schema, and is not smoothed");
    } else {
      lowered.kinds.push_back(lower_kind(kind, losses));
    }
  }
  return lowered;
}

}  // namespace

Schema for_version_1(const Schema& schema) {
  std::vector<std::string> ignored;
  return lower_schema(schema, ignored);
}

std::vector<std::string> version_1_losses(const Schema& schema) {
  std::vector<std::string> losses;
  lower_schema(schema, losses);
  return losses;
}

bool needs_version_2(const Schema& schema) { return !version_1_losses(schema).empty(); }

}  // namespace snaprelay::schema
