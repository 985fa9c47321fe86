#pragma once

#include <deque>
#include <map>

#include "config/schema/line.hpp"
#include "schema/schema.hpp"

// A schema's types as they were written: nested, and with names resolved.
namespace snaprelay::config::compiler {

inline constexpr size_t kMaxTypeDepth = 24;

struct TypeExpression;

struct Member {
  Token name;
  const TypeExpression* type = nullptr;
};

struct TypeExpression {
  enum class Is : uint8_t { value, structure, array, hinted };
  Is is = Is::value;
  /// The type's name, an array's length, or a struct's first field.
  Token word;

  /// A value's type, byte order and size. An integer's size is all in `bit_width`.
  schema::Field value;
  std::vector<Member> members;
  /// What an array holds, or what the hints are about.
  const TypeExpression* inner = nullptr;
  std::vector<Hint> hints;

  /// A counted array names its count in `word`, unless `prefix` is the type of one that leads it.
  schema::Count count = schema::Count::fixed;
  uint32_t fixed_count = 1;
  const TypeExpression* prefix = nullptr;

  /// How many fields it flattens into; more than any limit if it cannot be flattened.
  size_t flat_fields = 1;
  size_t depth = 0;
  bool has_structure = false;
};

/// Reads and owns type expressions. Each named type is read once, however often it is used.
class TypeTable {
 public:
  TypeTable(const std::vector<yaml::Entry>& named, bool big_endian);

  /// A field, `name[LENGTH]...: TYPE`, whose type is a line or a map of fields.
  Member read_member(const yaml::Entry& entry);

 private:
  struct Named {
    yaml::Entry entry;
    const TypeExpression* type = nullptr;
    bool being_read = false;
  };

  const TypeExpression* read_structure(const yaml::Node& node);
  const TypeExpression* read_type_line(const yaml::Node& node, std::vector<Token> lengths);
  const TypeExpression* find(const Token& name);
  const TypeExpression* in_arrays(const TypeExpression* element, const std::vector<Token>& lengths);
  const TypeExpression* keep(TypeExpression type);

  bool big_endian_;
  std::map<std::string, Named> named_;
  std::deque<TypeExpression> types_;
  size_t open_members_ = 0;
};

}  // namespace snaprelay::config::compiler
