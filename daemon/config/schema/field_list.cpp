#include "config/schema/field_list.hpp"

#include <algorithm>

namespace snaprelay::config::compiler {
namespace {

std::string joined_path(const std::string& outer, const std::string& name) {
  return outer.empty() ? name : outer + "." + name;
}

}  // namespace

void fail_too_many_fields(const Token& word) {
  word.fail("too many fields: a record may have " + std::to_string(schema::kMaxFieldsPerTable) +
            ", and a schema " + std::to_string(schema::kMaxFieldsPerSchema));
}

FieldName FieldName::member(const Token& name) const {
  return {joined_path(path, name.text), path, &name};
}

void FieldName::check_length() const {
  if (path.size() <= schema::kMaxNameBytes) return;
  word->fail("a name, with those around it, has at most " + std::to_string(schema::kMaxNameBytes) +
             " bytes");
}

PendingField& FieldList::add(const schema::Field& field, const FieldName& name,
                             const std::string& record_path, size_t table) {
  PendingField slot{field, name.path, name.word, table};
  if (!slots_.empty() && slots_.back().table == table) slot.index = slots_.back().index + 1;
  slot.field.name = name.path.substr(record_path.size());
  if (slot.field.name.starts_with('.')) {
    slot.field.name.erase(0, 1);
  } else if (!record_path.empty()) {
    slot.field.name.insert(0, "value");
  }
  if (fields_left_ == 0) fail_too_many_fields(*name.word);
  --fields_left_;
  if (!by_path_.emplace(name.path, slots_.size()).second) {
    name.word->fail("there is already a field " + quote(name.path));
  }
  return slots_.emplace_back(std::move(slot));
}

void FieldList::mark_siblings(size_t begin, size_t count) {
  if (count < 2 || slots_.size() - begin != count || slots_[begin].table != slots_.back().table)
    return;
  for (size_t i = 0; i < count; ++i) {
    slots_[begin + i].sibling = i;
    slots_[begin + i].siblings = count;
  }
}

void FieldList::add_hints(const std::vector<Hint>& hints, const FieldName& name, size_t begin) {
  apply_hints(hints, name.path, std::span(slots_).subspan(begin));
  for (const Hint& hint : hints) {
    if (hint.name.text != "rate" || !hint.value) continue;
    const std::string& text = hint.value->text;
    const size_t sign = std::min(text.find_first_of("*/"), text.size());
    const double scale =
        sign == text.size() ? 0 : read_product(*hint.value, "1" + text.substr(sign));
    rates_.push_back(
        {{text.substr(0, sign), hint.value->position}, scale, name.scope, begin, slots_.size()});
  }
}

size_t FieldList::find_integer(const Token& name, const std::string& scope,
                               const char* purpose) const {
  const size_t index = look_up(name, scope, "earlier ").first;
  if (!is_whole_number(slots_[index].field) ||
      !("." + slots_[index].path).ends_with("." + name.text)) {
    name.fail(std::string(purpose) + " must be one integer, and " + quote(name.text) + " is not");
  }
  return index;
}

void FieldList::finish() {
  for (const RateHint& rate : rates_) resolve_rate(rate);
  complete_hints(slots_);
}

/// The slots of the field, array or struct of that name, in the nearest struct that has one.
std::pair<size_t, size_t> FieldList::search(const Token& name, std::string scope) const {
  for (;; scope.resize(scope.rfind('.') == std::string::npos ? 0 : scope.rfind('.'))) {
    const std::string path = joined_path(scope, name.text);
    if (const auto exact = by_path_.find(path); exact != by_path_.end()) {
      return {exact->second, exact->second + 1};
    }
    std::pair<size_t, size_t> found{SIZE_MAX, 0};
    for (const std::string& prefix : {path + "[", path + "."}) {
      for (auto at = by_path_.lower_bound(prefix);
           at != by_path_.end() && at->first.starts_with(prefix); ++at) {
        found = {std::min(found.first, at->second), std::max(found.second, at->second + 1)};
      }
    }
    if (found.second != 0) return found;
    if (scope.empty()) return {};
  }
}

std::pair<size_t, size_t> FieldList::look_up(const Token& name, const std::string& scope,
                                             const char* which) const {
  if (const auto found = search(name, scope); found.second != 0) return found;
  yaml::Words known;
  for (const PendingField& slot : slots_) {
    if (known.empty() || known.back() != slot.word->text) known.emplace_back(slot.word->text);
  }
  name.fail(std::string("no ") + which + "field is called " + quote(name.text) +
            (known.empty() ? "" : suggest(name.text, known)));
}

void FieldList::resolve_rate(const RateHint& rate) {
  const auto [begin, end] = look_up(rate.field, rate.scope, "");
  const size_t components = rate.end - rate.begin;
  // A quaternion's rate is its spin, about three axes.
  const bool is_spin = components == 4 && end - begin == 3 &&
                       slots_[rate.begin].field.meaning == schema::Meaning::quaternion;
  if (end - begin != components && !is_spin) {
    rate.field.fail(quote(rate.field.text) + " has " + std::to_string(end - begin) +
                    " components, and this field has " + std::to_string(components));
  }
  for (size_t i = 0; i < end - begin; ++i) {
    PendingField& slot = slots_[rate.begin + i];
    const PendingField& other = slots_[begin + i];
    if (&other == &slot || other.table != slot.table || other.field.type == schema::Type::bytes) {
      rate.field.fail("a rate must be another number of the same record");
    }
    slot.field.rate_field = static_cast<uint16_t>(other.index);
    slot.field.rate_scale = rate.scale;
  }
}

}  // namespace snaprelay::config::compiler
