#pragma once

#include <deque>
#include <map>

#include "config/schema/built_in.hpp"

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

  BuiltIn value;
  std::vector<Member> members;
  /// What an array holds, or what the hints are about.
  const TypeExpression* inner = nullptr;
  std::vector<Hint> hints;
  /// Those that say how it is written; see layout_hints.hpp.
  std::vector<Hint> layout_hints;

  /// A counted array names its count in `word`, unless `prefix` is the type of one that leads it.
  schema::Count count = schema::Count::fixed;
  uint32_t fixed_count = 1;
  const TypeExpression* prefix = nullptr;

  /// How many fields it flattens into; more than any limit if it cannot be flattened.
  size_t flat_fields = 1;
  size_t depth = 0;
  bool has_structure = false;

  /// A string that has not been given a length.
  bool unsized = false;
  bool ends_with_zero = false;
  /// A message of a descriptor set.
  bool is_protobuf = false;
  // These hold if they do for anything inside it.
  /// No fixed layout can describe it.
  bool needs_serialisation = false;
  /// It is written in words of version 2, but may have a fixed layout all the same.
  bool may_be_serialised = false;
  bool names_format = false;
};

/// Whether a fixed array becomes fields of the record that holds it.
bool is_flattened(const TypeExpression& array, bool in_array);
/// Fails for a value that only Protobuf and MessagePack can have.
void expect_stream_type(const TypeExpression& value);

/// What the top of a schema file says of all its messages.
struct Defaults {
  schema::Format format = schema::Format::stream;
  bool big_endian = false;
  /// Nothing unless the file has `bit_order`.
  std::optional<bool> msb_first;
};

class TypeTable;

/// Types that are defined in another file.
class ImportedTypes {
 public:
  virtual ~ImportedTypes() = default;
  /// Null if there is none of that name.
  virtual const TypeExpression* find(const Token& name, TypeTable& types) = 0;
  virtual yaml::Words names() const = 0;
};

/// Reads and owns type expressions. Each named type is read once, however often it is used.
class TypeTable {
 public:
  TypeTable(const std::vector<yaml::Entry>& named, const Defaults& defaults,
            ImportedTypes* imported);

  /// A field, `name[LENGTH]...: TYPE`, whose type is a line or a map of fields.
  Member read_member(const yaml::Entry& entry);

  /// Null if there is none of that name.
  const TypeExpression* built_in(const Token& name);
  const TypeExpression* structure(std::vector<Member> members, const Position& position,
                                  bool is_protobuf);
  const TypeExpression* in_arrays(const TypeExpression* element, const std::vector<Token>& lengths);
  const TypeExpression* hinted(const TypeExpression* inner, const Token& word,
                               std::vector<Hint> hints);

 private:
  struct Named {
    yaml::Entry entry;
    const TypeExpression* type = nullptr;
    bool being_read = false;
  };

  const TypeExpression* read_structure(const yaml::Node& node);
  const TypeExpression* read_type_line(const yaml::Node& node, std::vector<Token> lengths);
  const TypeExpression* find(const Token& name);
  const TypeExpression* keep(TypeExpression type);

  Defaults defaults_;
  ImportedTypes* imported_;
  std::map<std::string, Named> named_;
  std::deque<TypeExpression> types_;
  size_t open_members_ = 0;
};

}  // namespace snaprelay::config::compiler
