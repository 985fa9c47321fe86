#include "config/schema/file.hpp"

#include "config/schema/descriptors.hpp"
#include "config/schema/fixed_layout.hpp"
#include "config/schema/stream_layout.hpp"

namespace snaprelay::config {
namespace {

constexpr int64_t kSchemaLanguageVersion = 2;

/// Before anything else is read, since a later version may have other keys.
void check_schema_version(const yaml::Node& root) {
  for (const yaml::Entry& entry : root.entries()) {
    if (!entry.key.is("version")) continue;
    const int64_t version = entry.value.integer(1, INT32_MAX);
    if (version > kSchemaLanguageVersion) {
      entry.value.fail("this is a version " + std::to_string(version) +
                       " schema, and this release reads up to version " +
                       std::to_string(kSchemaLanguageVersion));
    }
  }
}

/// The size that all of a message's frames have, if they have one.
std::optional<size_t> only_size(const schema::Kind& kind) {
  if (kind.serialisation) return std::nullopt;
  size_t size_bytes = 0;
  for (const schema::Table& table : kind.tables) {
    if (table.parent || table.count != schema::Count::fixed) return std::nullopt;
    size_bytes += size_t{table.fixed_count} * table.record_bytes;
  }
  return size_bytes;
}

/// Catches the tag that was copied along with a message, or forgotten.
void check_reachable(const schema::Kind& kind, const yaml::Entry& entry,
                     const schema::Schema& earlier) {
  for (const schema::Kind& other : earlier.kinds) {
    const bool same_tag = other.tag == kind.tag && other.tag_mask == kind.tag_mask &&
                          other.tag_offset_bytes == kind.tag_offset_bytes;
    if (other.direction == kind.direction && (same_tag || other.tag.empty()) && only_size(kind) &&
        only_size(kind) == only_size(other)) {
      entry.key.fail("every " + quote(kind.name) + " would be taken for " + quote(other.name) +
                     ", which has the same size; give each a tag of its own" +
                     (entry.value.is_scalar() ? ", or indent fields under a message's name" : ""));
    }
  }
}

/// A message has a fixed layout if it can, since version 1 clients get only those.
schema::Kind compile_message(const compiler::Member& message, Direction direction,
                             const compiler::Defaults& defaults, size_t& fields_left) {
  if (defaults.format == schema::Format::stream && !message.type->needs_serialisation) {
    const size_t fields_before = fields_left;
    try {
      return compiler::lay_out_fixed(message, direction, fields_left);
    } catch (const Error&) {
      if (!defaults.msb_first && !message.type->may_be_serialised) throw;
      fields_left = fields_before;
    }
  }
  schema::Kind kind = compiler::lay_out_serialised(message, defaults, fields_left);
  kind.direction = direction;
  return kind;
}

compiler::Defaults read_defaults(const yaml::Map& map) {
  compiler::Defaults defaults;
  if (const auto format = map.find("format")) {
    defaults.format =
        static_cast<schema::Format>(format->choice({"binary", "protobuf", "msgpack"}));
  }
  if (const auto order = map.find("bit_order")) {
    defaults.big_endian = order->choice({"lsb_first", "msb_first"}) == 1;
    defaults.msb_first = defaults.big_endian;
  }
  if (const auto order = map.find("byte_order"))
    defaults.big_endian = order->choice({"little", "big"}) == 1;
  return defaults;
}

void add_messages(const yaml::Node& messages, Direction direction,
                  const compiler::Defaults& defaults, compiler::TypeTable& types,
                  size_t& fields_left, schema::Schema& result) {
  for (const yaml::Entry& entry : messages.entries()) {
    if (result.kinds.size() == schema::kMaxKinds) {
      entry.key.fail("a schema may have " + std::to_string(schema::kMaxKinds) + " messages");
    }
    const schema::Schema alone{
        "", {compile_message(types.read_member(entry), direction, defaults, fields_left)}};
    if (const std::string fault = schema::find_fault(alone); !fault.empty()) entry.key.fail(fault);
    check_reachable(alone.kinds[0], entry, result);
    result.kinds.push_back(alone.kinds[0]);
  }
}

schema::Schema read_schema_document(const yaml::Node& root) {
  check_schema_version(root);
  const yaml::Map map = root.map({"version", "name", "format", "byte_order", "bit_order",
                                  "descriptor_set", "hints", "types", "to_client", "to_server"});
  if (!map.find("version")) root.fail("a schema starts with \"version: 1\" or \"version: 2\"");

  schema::Schema result;
  if (const auto title = map.find("name")) result.name = title->text();
  const compiler::Defaults defaults = read_defaults(map);
  const std::optional<yaml::Node> descriptors = map.find("descriptor_set");
  if (!descriptors)
    map.forbid("hints",
               "is for the messages of a \"descriptor_set\"; other fields have their hints after "
               "their type");
  const auto imported =
      descriptors ? compiler::load_descriptor_set(*descriptors, map.find("hints")) : nullptr;
  const std::optional<yaml::Node> named = map.find("types");
  compiler::TypeTable types(named ? named->entries() : std::vector<yaml::Entry>{}, defaults,
                            imported.get());

  size_t fields_left = schema::kMaxFieldsPerSchema;
  for (const Direction direction : {Direction::to_client, Direction::to_server}) {
    if (const auto messages = map.find(name(direction))) {
      add_messages(*messages, direction, defaults, types, fields_left, result);
    }
  }
  if (result.kinds.empty())
    root.fail("a schema needs a message under \"to_client\" or \"to_server\"");
  if (const std::string fault = schema::find_fault(result); !fault.empty()) root.fail(fault);
  return result;
}

}  // namespace

schema::Schema load_schema(const std::filesystem::path& path) {
  return read_schema_document(yaml::load(path.string()));
}

schema::Schema parse_schema(std::string_view text, const std::string& name) {
  return read_schema_document(yaml::parse(text, name));
}

}  // namespace snaprelay::config
