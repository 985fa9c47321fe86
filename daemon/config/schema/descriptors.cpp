// The only file that sees libprotobuf. It reads descriptors, never a frame: the library does not
// keep a message's bytes exact.
#include "config/schema/descriptors.hpp"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/descriptor_database.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "config/input/files.hpp"

namespace snaprelay::config::compiler {
namespace {

namespace pb = google::protobuf;

constexpr size_t kMaxDescriptorSetBytes = 4 << 20;

struct FirstError final : pb::DescriptorPool::ErrorCollector {
  void AddError(const std::string& file, const std::string& /*element*/,
                const pb::Message* /*descriptor*/, ErrorLocation /*location*/,
                const std::string& message) override {
    if (text.empty()) text = quote(file) + ": " + quote(message);
  }
  std::string text;
};

std::string read_named(const yaml::Node& name, const std::filesystem::path& path) {
  try {
    return read_file(path.string(), kMaxDescriptorSetBytes);
  } catch (const Error& error) {
    name.reject(error.what());
  }
}

class DescriptorTypes final : public ImportedTypes {
 public:
  explicit DescriptorTypes(const yaml::Node& name) {
    const std::filesystem::path path =
        std::filesystem::path(name.position().source).parent_path() / name.text();
    std::error_code unreadable;
    if (!std::filesystem::is_regular_file(path, unreadable))
      name.reject("there is no file " + quote(path.string()));
    const std::string advice = "; write it with protoc --include_imports --descriptor_set_out=FILE";
    const pb::LogSilencer quiet;
    pb::FileDescriptorSet set;
    if (!set.ParseFromString(read_named(name, path)) || set.file().empty()) {
      name.reject(quote(name.text()) + " is not a descriptor set" + advice);
    }
    for (const pb::FileDescriptorProto& file : set.file()) database_.Add(file);
    for (const pb::FileDescriptorProto& file : set.file()) {
      const pb::FileDescriptor* built = pool_.FindFileByName(file.name());
      if (built == nullptr)
        name.reject("the descriptor set is incomplete, at " + errors_.text + advice);
      for (int i = 0; i < built->message_type_count(); ++i) add_message(built->message_type(i));
    }
  }

  void add_hints(const yaml::Entry& entry) {
    const Token name = parse_line(entry.key).name;
    const pb::Descriptor* message = find_message(name);
    if (message == nullptr)
      name.fail("the descriptor set has no message " + quote(name.text) +
                suggest(name.text, names()));
    for (const yaml::Entry& line : entry.value.entries()) {
      const pb::FieldDescriptor* field = message->FindFieldByName(line.key.text());
      if (field == nullptr) {
        yaml::Words known;
        for (int i = 0; i < message->field_count(); ++i)
          known.emplace_back(message->field(i)->name());
        line.key.fail(quote(name.text) + " has no field " + quote(line.key.text()) +
                      suggest(line.key.text(), known));
      }
      hints_[field] = parse_hints(line.value);
    }
  }

  const TypeExpression* find(const Token& name, TypeTable& types) override {
    const pb::Descriptor* message = find_message(name);
    return message == nullptr ? nullptr : message_type(*message, name.position, types);
  }

  yaml::Words names() const override {
    yaml::Words names;
    for (const pb::Descriptor* message : messages_) names.emplace_back(message->full_name());
    return names;
  }

 private:
  void add_message(const pb::Descriptor* message) {
    if (std::count(messages_.begin(), messages_.end(), message) == 0) messages_.push_back(message);
    for (int i = 0; i < message->nested_type_count(); ++i) add_message(message->nested_type(i));
  }

  /// By its full name, or by an end of it that no other has.
  const pb::Descriptor* find_message(const Token& name) const {
    if (const pb::Descriptor* exact = pool_.FindMessageTypeByName(name.text)) return exact;
    const pb::Descriptor* found = nullptr;
    for (const pb::Descriptor* message : messages_) {
      if (!message->full_name().ends_with("." + name.text)) continue;
      if (found != nullptr)
        name.fail("write " + quote(found->full_name()) + " or " + quote(message->full_name()));
      found = message;
    }
    return found;
  }

  const TypeExpression* message_type(const pb::Descriptor& message, const Position& use,
                                     TypeTable& types) {
    if (const auto done = done_.find(&message); done != done_.end()) return done->second;
    open_.insert(&message);
    std::vector<Member> members;
    for (int i = 0; i < message.field_count(); ++i) {
      const pb::FieldDescriptor& field = *message.field(i);
      std::vector<Hint> hints = hints_[&field];
      // These stay unknown fields, which are carried as they are.
      if (take_hint(hints, "ignore") || field.type() == pb::FieldDescriptor::TYPE_GROUP ||
          (field.message_type() != nullptr &&
           (open_.contains(field.message_type()) || open_.size() == kMaxMessageDepth))) {
        continue;
      }
      members.push_back({{field.name(), use}, field_type(field, std::move(hints), use, types)});
    }
    open_.erase(&message);
    return done_[&message] = types.structure(std::move(members), use, true);
  }

  const TypeExpression* field_type(const pb::FieldDescriptor& field, std::vector<Hint> hints,
                                   const Position& use, TypeTable& types) {
    std::vector<Hint> own = {{{"field", use}, Token{std::to_string(field.number()), use}}};
    const bool is_enum = field.enum_type() != nullptr;
    const TypeExpression* type = field.message_type() != nullptr
                                     ? message_type(*field.message_type(), use, types)
                                     : types.built_in({is_enum ? "int32" : field.type_name(), use});
    const bool in_map = field.containing_type()->options().map_entry();
    if (is_enum) own.push_back({{"enum", use}});
    if (in_map && field.number() == 1) own.push_back({{"key", use}});
    if (field.message_type() == nullptr && (in_map || field.has_presence()))
      own.push_back({{"always", use}});
    const std::optional<Hint> count = take_hint(hints, "count");
    if (field.is_repeated()) {
      type = types.in_arrays(type, {count ? value_of(*count, "3") : Token{"", use}});
      if (field.is_packable() && !field.is_packed()) own.push_back({{"unpacked", use}});
    } else if (count) {
      count->name.fail("\"count\" is for a repeated field");
    }
    return types.hinted(types.hinted(type, {field.name(), use}, std::move(own)),
                        {field.name(), use}, std::move(hints));
  }

  static std::optional<Hint> take_hint(std::vector<Hint>& hints, std::string_view name) {
    const auto found = std::find_if(hints.begin(), hints.end(),
                                    [&](const Hint& hint) { return hint.name.text == name; });
    if (found == hints.end()) return std::nullopt;
    Hint taken = *found;
    hints.erase(found);
    return taken;
  }

  /// A message, its array and two lines of hints each take a level of a type.
  static constexpr size_t kMaxMessageDepth = kMaxTypeDepth / 4;

  pb::SimpleDescriptorDatabase database_;
  FirstError errors_;
  pb::DescriptorPool pool_{&database_, &errors_};
  std::vector<const pb::Descriptor*> messages_;
  std::map<const pb::FieldDescriptor*, std::vector<Hint>> hints_;
  std::map<const pb::Descriptor*, const TypeExpression*> done_;
  std::set<const pb::Descriptor*> open_;
};

}  // namespace

std::unique_ptr<ImportedTypes> load_descriptor_set(const yaml::Node& path,
                                                   const std::optional<yaml::Node>& hints) {
  auto types = std::make_unique<DescriptorTypes>(path);
  for (const yaml::Entry& entry : hints ? hints->entries() : std::vector<yaml::Entry>{})
    types->add_hints(entry);
  return types;
}

}  // namespace snaprelay::config::compiler
