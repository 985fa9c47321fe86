#include <algorithm>
#include <iterator>
#include <tuple>

#include "schema/msgpack.hpp"
#include "schema/recognise/survey.hpp"

namespace snaprelay::schema {
namespace {

using msgpack::Family;
using msgpack::Item;

/// So many like values in a row are entities; fewer may be the fields of one, as a position, a
/// velocity and a spin are.
constexpr size_t kMinRecords = 4;
/// So many arrays or maps in a row are entities, even if their layouts differ.
constexpr size_t kMinUnlikeRecords = 8;
/// With more keys than this, a map of numbers is no struct.
constexpr size_t kMaxStructKeys = 64;
/// A struct whose members are all alike has fewer than this.
constexpr size_t kMinNamedRecords = 8;

Item item_of(Bytes value) {
  const uint8_t* at = value.data();
  Item item;
  msgpack::take_item(at, at + value.size(), item);
  return item;
}

/// An array's values, or a map's keys and values in turn, up to `most` of them.
Samples contents_of(Bytes container, size_t most = SIZE_MAX) {
  const uint8_t* at = container.data();
  const uint8_t* end = at + container.size();
  Item item;
  msgpack::take_item(at, end, item);
  Samples contents;
  for (const uint8_t* start = at; contents.size() < most && msgpack::skip_value(at, end);
       start = at) {
    contents.emplace_back(start, at);
  }
  return contents;
}

/// Families that one node can hold count as one.
Family broad_family(Bytes value) {
  const Family family = item_of(value).family;
  if (family == Family::boolean || family == Family::floating) return Family::integer;
  return family == Family::binary ? Family::string : family;
}

/// Whether the values look like records of one type: maps that start with the same key, or arrays
/// of one length that start with no container.
bool are_like_records(const Samples& values) {
  const auto outline = [](Bytes value) -> std::pair<uint64_t, std::string_view> {
    const Item item = item_of(value);
    if ((item.family != Family::array && item.family != Family::map) || item.value == 0) return {};
    const Bytes first = contents_of(value, 1)[0];
    if (item.family == Family::map) return {1, as_text(first)};
    return {broad_family(first) < Family::array ? item.value : 0, ""};
  };
  return !values.empty() && outline(values[0]).first != 0 &&
         std::all_of(values.begin(), values.end(),
                     [&](Bytes value) { return outline(value) == outline(values[0]); });
}

/// The narrowest column that holds them all, and the form that most of them have.
std::optional<Node> msgpack_number_for(const Samples& values) {
  std::vector<Item> items;
  std::transform(values.begin(), values.end(), std::back_inserter(items), item_of);
  constexpr std::pair<Type, uint8_t> kColumns[] = {
      {Type::signed_integer, 32},   {Type::unsigned_integer, 32}, {Type::signed_integer, 64},
      {Type::unsigned_integer, 64}, {Type::floating, 32},         {Type::floating, 64}};
  for (const auto& [type, bits] : kColumns) {
    Node node{.type = type, .bits = bits};
    set_range(node);
    // Counts the values that are not in the node's usual form; nothing if one does not fit.
    const auto exceptions = [&](unsigned usual_form) -> std::optional<size_t> {
      node.usual_form = usual_form;
      size_t count = 0;
      for (const Item& item : items) {
        uint64_t column = 0;
        unsigned form = 0;
        if (!msgpack::decode(node, item, column, form)) return std::nullopt;
        count += form != msgpack::kUsual ? 1 : 0;
      }
      return count;
    };
    std::optional<size_t> fewest = exceptions(msgpack::kUsual);
    if (!fewest) continue;
    unsigned best = msgpack::kUsual;
    for (const unsigned form :
         {msgpack::own_form(items[0]), unsigned{msgpack::kShortestSigned},
          unsigned{msgpack::kWholeOrFloat64}, unsigned{msgpack::kWholeOrFloat32}}) {
      const std::optional<size_t> count = *fewest == 0 ? std::nullopt : exceptions(form);
      if (count && *count < *fewest) std::tie(fewest, best) = std::pair(count, form);
    }
    node.usual_form = best;
    return node;
  }
  return std::nullopt;
}

Node any_value_for(const Samples& values) {
  Node node = text_for(values);
  node.encoding = Encoding::any;
  return node;
}

class MsgpackSurvey {
 public:
  Node value(Samples values, size_t depth) {
    budget_.values -= budget_.values > 0 ? 1 : 0;
    std::erase_if(values, [](Bytes value) { return value[0] == msgpack::kNil; });
    const auto alike = [&](Bytes value) { return broad_family(value) == broad_family(values[0]); };
    if (values.empty() || depth == kMaxSurveyDepth ||
        !std::all_of(values.begin(), values.end(), alike)) {
      return any_value_for(values);
    }
    switch (broad_family(values[0])) {
      case Family::integer:
        return msgpack_number_for(values).value_or(any_value_for(values));
      case Family::string:
        for (Bytes& text : values) text = text.last(item_of(text).value);
        return text_for(values);
      case Family::array:
        return array(values, depth + 1);
      case Family::map:
        return map(values, depth + 1);
      default:
        return any_value_for(values);
    }
  }

 private:
  Node array(const Samples& arrays, size_t depth) {
    Samples elements;
    std::vector<Samples> by_place;
    for (const Bytes array : arrays) {
      const Samples contents = contents_of(array);
      by_place.resize(std::max(by_place.size(), std::min(contents.size(), kMaxSurveyedValues)));
      for (size_t i = 0; i < std::min(contents.size(), by_place.size()); ++i)
        by_place[i].push_back(contents[i]);
      std::copy_if(contents.begin(), contents.end(), std::back_inserter(elements),
                   [](Bytes value) { return value[0] != msgpack::kNil; });
    }
    const bool same_length = by_place.empty() || by_place.back().size() == arrays.size();
    if (!elements.empty() && budget_.arrays > 0 &&
        is_list(elements, by_place.size(), same_length)) {
      --budget_.arrays;
      Node list{.op = Op::array};
      list.children.push_back(value(std::move(elements), depth));
      std::vector<Node>& members = list.children[0].children;
      // A record is mostly named by the string that it starts with.
      if (!members.empty() && members[0].op == Op::text && names_records(arrays.back()))
        members[0].is_key = true;
      return list;
    }
    Node tuple{.op = Op::group};
    for (size_t i = 0; i < by_place.size() && budget_.values > 0; ++i) {
      tuple.children.push_back(value(std::move(by_place[i]), depth));
    }
    return tuple;
  }

  static bool is_list(const Samples& elements, size_t longest, bool same_length) {
    const Family family = broad_family(elements[0]);
    if (!std::all_of(elements.begin(), elements.end(),
                     [&](Bytes value) { return broad_family(value) == family; })) {
      return false;
    }
    if (family < Family::array)
      return longest > kMaxSurveyedTuple || (!same_length && family == Family::string);
    if (!same_length || longest >= kMinUnlikeRecords) return true;
    const bool are_vectors =
        family == Family::array && item_of(elements[0]).value <= kMaxComponents;
    return are_like_records(elements) && (longest >= kMinRecords || !are_vectors);
  }

  static bool names_records(Bytes list) {
    std::vector<std::string_view> names;
    for (const Bytes record : contents_of(list)) {
      const Family family = item_of(record).family;
      const size_t wanted = family == Family::map ? 2 : 1;
      const Samples first = family == Family::map || family == Family::array
                                ? contents_of(record, wanted)
                                : Samples{};
      if (first.size() == wanted) names.push_back(as_text(first.back()));
    }
    std::sort(names.begin(), names.end());
    return std::adjacent_find(names.begin(), names.end()) == names.end();
  }

  struct Member {
    std::string_view key;
    Samples values;
  };

  Node map(const Samples& maps, size_t depth) {
    Samples keys;
    Samples values;
    std::vector<Member> members;
    for (const Bytes map : maps) {
      const Samples contents = contents_of(map);
      auto next = members.begin();
      for (size_t i = 0; i < contents.size(); i += 2) {
        keys.push_back(contents[i]);
        values.push_back(contents[i + 1]);
        if (members.size() > kMaxStructKeys) continue;
        const auto same = [&](const Member& member) { return member.key == as_text(contents[i]); };
        auto found = next != members.end() && same(*next)
                         ? next
                         : std::find_if(members.begin(), members.end(), same);
        if (found == members.end()) found = members.insert(next, {as_text(contents[i])});
        found->values.push_back(contents[i + 1]);
        next = found + 1;
      }
    }
    if (budget_.arrays > 0 && is_dictionary(members, values)) {
      --budget_.arrays;
      Node dictionary{.op = Op::array};
      Node& key = dictionary.children.emplace_back(value(std::move(keys), kMaxSurveyDepth - 1));
      key.is_key = key.op == Op::text || (key.op == Op::number && key.type != Type::floating);
      dictionary.children.push_back(value(std::move(values), depth));
      return dictionary;
    }
    Node group{.op = Op::group};
    for (Member& member : members) {
      if (budget_.values == 0 || member.key.size() > kMaxNameBytes) continue;
      group.children.push_back(value(std::move(member.values), depth));
      group.children.back().key.assign(member.key.begin(), member.key.end());
    }
    return group;
  }

  /// Whether the keys are entities' ids, and not the names of fields.
  static bool is_dictionary(const std::vector<Member>& members, const Samples& values) {
    if (members.size() > kMaxStructKeys) return true;
    const auto is_id = [](const Member& member) {
      return broad_family(as_bytes(member.key)) == Family::integer ||
             member.key.find_first_of("0123456789", 1) != member.key.npos;
    };
    return are_like_records(values) && (members.size() >= kMinNamedRecords ||
                                        std::any_of(members.begin(), members.end(), is_id));
  }

  SurveyBudget budget_;
};

}  // namespace

bool is_msgpack(Bytes bytes) {
  const uint8_t* at = bytes.data();
  const uint8_t* end = at + bytes.size();
  const Family family = item_of(bytes).family;
  return (family == Family::array || family == Family::map) && msgpack::skip_value(at, end) &&
         at == end;
}

Node survey_msgpack(const Samples& values) { return MsgpackSurvey().value(values, 1); }

}  // namespace snaprelay::schema
