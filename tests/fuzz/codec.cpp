// Payloads and frames. The first byte picks a game, and whether it has a schema, is under way and
// uses version 1; the rest is a script.
#include "codec/squadron.cpp"
#include "codec/traffic.cpp"
#include "codec/yard.cpp"
#include "codec_script.hpp"

namespace snaprelay::codec {
namespace {

using testing::Fleet;
using testing::Yard;

constexpr size_t kWarmingFrames = 70;
constexpr size_t kFrames = kWarmingFrames + 24;

struct Game {
  std::shared_ptr<const Profile> profile;
  std::vector<Buffer> frames;
  /// The state after kWarmingFrames, in each version.
  std::array<State, kNewestVersion> warm;
};

/// Fields of three bytes, some big-endian, and bit fields, over the same bytes as the yard's own.
schema::Schema awkward_schema(const Yard& yard) {
  schema::Schema schema = yard.schema();
  for (schema::Table& table : schema.kinds[0].tables) {
    for (size_t at = 0, count = table.fields.size(); at < count; ++at) {
      schema::Field& field = table.fields[at];
      if (!schema::is_integer(field) || field.size_bytes != 4) continue;
      schema::Field rest{.offset_bytes = field.offset_bytes};
      if (at % 2 == 0) {
        field.size_bytes = 3;
        field.big_endian = at == 4;
        rest.offset_bytes += 3;
        rest.size_bytes = 1;
      } else {
        field.bit_width = rest.bit_shift = 13;
        rest.bit_width = 19;
      }
      table.fields.push_back(rest);
    }
  }
  return schema;
}

/// Each game without its schema, then with it.
std::vector<Game> make_games() {
  std::vector<Game> games;
  const auto add = [&](const std::vector<Buffer>& frames, const schema::Schema& schema) {
    std::string fault;
    games.push_back({nullptr, frames});
    games.push_back({Profile::from_schema(schema, fault), frames});
    if (!fault.empty()) std::abort();
  };
  for (const Fleet::Format format :
       {&Fleet::as_records, &Fleet::as_structs, &Fleet::as_tagged, &Fleet::as_bit_stream}) {
    add(Fleet(20, 1).fly(format, kFrames), Fleet::schema());
  }
  const Yard mixed(14, 14, 1);
  const Yard crates(24, 0, 2);
  add(Yard(mixed).play(&Yard::snapshot, kFrames), mixed.schema());
  add(Yard(crates).play(&Yard::snapshot, kFrames), awkward_schema(crates));
  add(Yard(crates).play(&Yard::packed_crates, kFrames), crates.schema());
  add(Fleet(3, 1).fly(&Fleet::as_records, kFrames), Fleet::schema());

  using testing::Squadron;
  for (const auto format : {&Squadron::as_packed, &Squadron::as_hundredths, &Squadron::as_unpacked,
                            &Squadron::as_protobuf, &Squadron::as_msgpack}) {
    games.push_back(
        {nullptr, Squadron({.fire = 0.02, .is_ragged = format != &Squadron::as_packed}, 1)
                      .fly(format, kFrames)});
  }

  for (size_t index = 0; index < games.size() * kNewestVersion; ++index) {
    Game& game = games[index / kNewestVersion];
    State& warm = game.warm[index % kNewestVersion];
    Codec codec(1 + index % kNewestVersion);
    Buffer payload;
    for (size_t at = 0; at < kWarmingFrames; ++at) {
      State next;
      codec.encode({game.profile.get(), Direction::to_client, at == 0 ? nullptr : &warm},
                   game.frames[at], 1, payload, next);
      warm = std::move(next);
    }
  }
  return games;
}

}  // namespace
}  // namespace snaprelay::codec

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace snaprelay;
  static const std::vector<codec::Game> games = codec::make_games();
  Reader in(Bytes(data, size));
  const uint8_t options = in.u8();
  const codec::Game& game = games[((options & 15) + (options >> 1 & 16)) % games.size()];
  const uint8_t version = (options & 0x40) != 0 ? codec::kOldestVersion : codec::kNewestVersion;
  const bool is_warm = (options & 0x10) != 0;
  const auto coming = std::span(game.frames).subspan(is_warm ? codec::kWarmingFrames : 0);
  codec::CodecScript script(game.profile.get(), coming.front(), version);
  script.resume(is_warm ? game.warm[version - 1] : codec::State(), coming);
  script.play(in);
  return 0;
}
