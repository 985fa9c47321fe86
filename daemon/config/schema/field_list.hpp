#pragma once

#include <map>

#include "config/schema/hints.hpp"

namespace snaprelay::config::compiler {

/// What is being added to a message.
struct FieldName {
  std::string path;
  /// The path of the struct that holds it, where names are looked up first.
  std::string scope;
  const Token* word = nullptr;

  FieldName member(const Token& name) const;
  FieldName element(const std::string& index) const {
    return {path + "[" + index + "]", scope, word};
  }
  void check_length() const;
};

[[noreturn]] void fail_too_many_fields(const Token& word);

/// A message's fields in the order of their bytes, with their names and hints.
class FieldList {
 public:
  /// Each field is taken off `fields_left`.
  explicit FieldList(size_t& fields_left) : fields_left_(fields_left) {}

  /// `record_path` is the path of the array that holds the field, with "[]"; empty if none does.
  PendingField& add(const schema::Field& field, const FieldName& name,
                    const std::string& record_path, size_t table);
  /// Makes the fields from `begin` on a possible vector, if there are just `count` of them.
  void mark_siblings(size_t begin, size_t count);
  /// Applies one line's hints to the fields from `begin` on.
  void add_hints(const std::vector<Hint>& hints, const FieldName& name, size_t begin);
  /// The index of the earlier integer that `name` names, as `purpose`: "a count", for example.
  size_t find_integer(const Token& name, const std::string& scope, const char* purpose) const;
  bool has(const Token& name, const std::string& scope) const {
    return search(name, scope).second != 0;
  }
  /// Resolves rates and fills in defaults, once each field has its table and index.
  void finish();

  std::vector<PendingField>& all() { return slots_; }
  size_t size() const { return slots_.size(); }

 private:
  struct RateHint {
    Token field;
    double scale;
    std::string scope;
    size_t begin;
    size_t end;
  };

  std::pair<size_t, size_t> search(const Token& name, std::string scope) const;
  std::pair<size_t, size_t> look_up(const Token& name, const std::string& scope,
                                    const char* which) const;
  void resolve_rate(const RateHint& rate);

  size_t& fields_left_;
  std::vector<PendingField> slots_;
  std::map<std::string, size_t> by_path_;
  std::vector<RateHint> rates_;
};

}  // namespace snaprelay::config::compiler
