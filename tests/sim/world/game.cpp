#include "sim/world/game.hpp"

#include <stdexcept>

namespace snaprelay::sim {
namespace {

schema::Table table_of_words(const std::string& name, const std::vector<std::string>& fields) {
  schema::Table table{.name = name};
  for (const std::string& field : fields) {
    table.fields.push_back({.name = field, .offset_bytes = table.record_bytes});
    table.record_bytes += 4;
  }
  return table;
}

}  // namespace

Game::Game(size_t entities, uint64_t seed) : random_(seed) {
  while (entities_.size() < entities) entities_.push_back(spawn());
}

Game::Entity Game::spawn() {
  return {next_id_++, static_cast<uint32_t>(random_.next()),
          static_cast<uint32_t>(random_.chance(0.5) ? random_.below(300) : 0)};
}

Buffer Game::next_snapshot() {
  if (!entities_.empty() && random_.chance(0.05)) {
    entities_.erase(entities_.begin() + static_cast<ptrdiff_t>(random_.below(entities_.size())));
    entities_.push_back(spawn());
  }
  Buffer frame;
  Writer out(frame);
  out.u32(tick_++);
  for (Entity& entity : entities_) {
    out.u32(entity.id);
    out.u32(entity.position += entity.velocity);
    out.u32(100);
  }
  return frame;
}

std::shared_ptr<const codec::Profile> Game::profile(std::string name, size_t unused_kinds) {
  schema::Table entities = table_of_words("entities", {"id", "position", "health"});
  entities.count = schema::Count::rest;
  entities.key = 0;
  entities.fields[1].meaning = schema::Meaning::position;
  schema::Schema schema{.name = std::move(name)};
  for (const Direction direction : {Direction::to_client, Direction::to_server}) {
    schema.kinds.push_back({.name = std::string(snaprelay::name(direction)),
                            .direction = direction,
                            .tables = {table_of_words("header", {"tick"}), entities}});
  }
  for (size_t i = 0; i < unused_kinds; ++i) {
    std::vector<std::string> fields;
    while (fields.size() < 20) fields.push_back(std::to_string(mix_bits(i * 20 + fields.size())));
    schema.kinds.push_back({.name = "unused" + std::to_string(i),
                            .tag = {0xee, 0xee, 0xee, static_cast<uint8_t>(i)},
                            .tables = {table_of_words("body", fields)}});
  }
  std::string fault;
  auto profile = codec::Profile::from_schema(std::move(schema), fault);
  if (!profile) throw std::logic_error(fault);
  return profile;
}

Buffer noise(size_t size_bytes, Random& random) {
  Buffer bytes(size_bytes);
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random.next());
  return bytes;
}

}  // namespace snaprelay::sim
