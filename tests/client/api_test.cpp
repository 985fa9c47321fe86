#include <gtest/gtest.h>

#include <cstring>
#include <set>

#include "client/snaprelay.h"
#include "config/keys.hpp"
#include "config/schema/file.hpp"
#include "link/acceptor.hpp"
#include "link/endpoint.hpp"

namespace snaprelay {
namespace {

struct State {
  uint32_t last_input = 0;
  float x = 0;
};

std::shared_ptr<const codec::Profile> state_profile() {
  std::string fault;
  return codec::Profile::from_schema(
      config::parse_schema(
          "version: 1\nto_client:\n  state:\n    last_input: u32 last_input\n    x: f32 position\n",
          "test"),
      fault);
}

/// The library on the game's socket, and a server's end of the link, on a virtual clock.
struct Game {
  explicit Game(snaprelay_options options = {}) {
    options.struct_size = sizeof options;
    options.user = this;
    options.send_packet = [](void* user, const void* packet, size_t size) {
      auto* game = static_cast<Game*>(user);
      const auto* bytes = static_cast<const uint8_t*>(packet);
      game->to_server.emplace_back(bytes, bytes + size);
      game->result_in_callback = snaprelay_update(game->client, 0);
    };
    EXPECT_EQ(snaprelay_connect(nullptr, &options, &client), SNAPRELAY_OK);
  }
  ~Game() { snaprelay_close(client); }

  Instant server_time() const {
    return Instant(std::chrono::milliseconds(server_origin_ms + now_ms));
  }
  int64_t now_us() const { return origin_us + 1000 * now_ms; }

  void to_client(Bytes packet) {
    if (packet.empty()) return;
    EXPECT_EQ(snaprelay_handle_packet(client, packet.data(), packet.size(), now_us()),
              SNAPRELAY_OK);
  }

  void serve(Bytes packet) {
    if (server && link::connection_id(packet) != 0) {
      const link::Received received = server->handle_packet(packet, server_time());
      for (const link::Frame& each : received.frames) heard.emplace_back(as_text(each.bytes));
      return;
    }
    const link::Screened screened = acceptor.screen(packet, as_bytes("player"), server_time());
    to_client(screened.reply);
    if (!screened.admit) return;
    if (!server) server = link::Endpoint::server(settings, 1, workspace, observer);
    if (const auto refusal = server->accept(acceptor, packet, server_time())) {
      to_client(acceptor.refuse(packet, *refusal));
    }
  }

  /// With `ticking`, the server sends a state every 20 ms whose x is the time.
  int run(int64_t length_ms, bool ticking = false) {
    int result = SNAPRELAY_OK;
    for (const int64_t end_ms = now_ms + length_ms; now_ms < end_ms;) {
      now_ms += 5;
      result = snaprelay_update(client, now_us());
      for (const Buffer& packet : std::exchange(to_server, {})) serve(packet);
      if (!server) continue;
      const State state{0, static_cast<float>(now_ms)};
      if (ticking && now_ms % 20 == 0)
        server->send_frame({reinterpret_cast<const uint8_t*>(&state), sizeof state}, server_time());
      while (const auto packet = server->poll_packet(server_time())) to_client(*packet);
    }
    return result;
  }

  float drawn_x() {
    State state;
    EXPECT_EQ(snaprelay_sample(client, now_us(), &frame), SNAPRELAY_OK);
    if (frame.size == sizeof state) std::memcpy(&state, frame.data, sizeof state);
    return state.x;
  }

  snaprelay_stats stats() const {
    snaprelay_stats all = {sizeof all};
    EXPECT_EQ(snaprelay_get_stats(client, &all), SNAPRELAY_OK);
    return all;
  }

  snaprelay_client* client = nullptr;
  snaprelay_frame frame = {sizeof frame};
  int64_t origin_us = 0;
  int64_t server_origin_ms = 900'000;
  int64_t now_ms = 0;
  int result_in_callback = SNAPRELAY_OK;
  std::vector<Buffer> to_server;
  std::vector<std::string> heard;
  link::Settings settings{.profile = state_profile()};
  link::Workspace workspace;
  link::Observer observer;
  link::Acceptor acceptor{link::Seed{1}};
  std::optional<link::Endpoint> server;
};

TEST(ClientApi, CarriesFramesBothWaysFromAnyOriginOfTime) {
  for (const int64_t origin_us :
       {int64_t{0}, int64_t{-5'000'000}, int64_t{1'800'000'000'000'000}}) {
    Game game;
    game.origin_us = origin_us;
    EXPECT_EQ(snaprelay_status(game.client), SNAPRELAY_CONNECTING);
    EXPECT_EQ(snaprelay_send(game.client, "early", 5, game.now_us()), SNAPRELAY_OK);
    EXPECT_GT(snaprelay_next_deadline(game.client), game.now_us());
    EXPECT_LT(snaprelay_next_deadline(game.client), game.now_us() + 2'000'000);
    game.run(100);
    EXPECT_EQ(snaprelay_status(game.client), SNAPRELAY_CONNECTED);
    EXPECT_EQ(game.heard, std::vector<std::string>{"early"});

    for (const size_t size : {0, 1, SNAPRELAY_MAX_FRAME_BYTES}) {
      const std::string sent(size, 'x');
      game.server.value().send_frame(as_bytes(sent), game.server_time());
      game.run(50);
      ASSERT_EQ(snaprelay_receive(game.client, &game.frame), SNAPRELAY_OK);
      EXPECT_EQ(std::string_view(static_cast<const char*>(game.frame.data), game.frame.size), sent);
    }
    EXPECT_EQ(snaprelay_receive(game.client, &game.frame), SNAPRELAY_NOTHING);
    EXPECT_EQ(game.stats().payload_bytes_received, 1U + SNAPRELAY_MAX_FRAME_BYTES);
  }
}

TEST(ClientApi, DrawsByTheSchemaThatCameOverTheLink) {
  Game game;
  EXPECT_EQ(snaprelay_set(game.client, SNAPRELAY_SET_DELAY_US, 30'000), SNAPRELAY_OK);
  EXPECT_EQ(snaprelay_sample(game.client, 0, &game.frame), SNAPRELAY_NOTHING);
  game.run(1005, true);
  EXPECT_NEAR(game.drawn_x(), 975, 0.2);
  EXPECT_NEAR(game.stats().playout_delay_us, 30'000, 200);
  EXPECT_EQ(snaprelay_set(game.client, SNAPRELAY_SET_STRATEGY, SNAPRELAY_LATEST), SNAPRELAY_OK);
  EXPECT_EQ(game.drawn_x(), 1000);
  EXPECT_EQ(game.stats().playout_delay_us, 0);
}

TEST(ClientApi, TheFirstSampleHasTheLastSnapshot) {
  Game game;
  game.run(200, true);
  EXPECT_EQ(game.stats().snapshots, 0U);
  EXPECT_EQ(game.drawn_x(), 200);
}

TEST(ClientApi, SaysWhenTheRouteHasNoSchema) {
  Game game;
  game.settings.profile = nullptr;
  game.run(6000, true);
  EXPECT_EQ(snaprelay_sample(game.client, game.now_us(), &game.frame), SNAPRELAY_ERROR_NO_SCHEMA);
}

TEST(ClientApi, PredictsWithTheGamesStepFunction) {
  Game game;
  const snaprelay_prediction prediction = {
      .struct_size = sizeof prediction,
      .step = [](void*, void*, size_t, void* own, const void* input, size_t) {
        static_cast<State*>(own)->x += *static_cast<const float*>(input);
      }};
  EXPECT_EQ(snaprelay_set(game.client, SNAPRELAY_SET_STRATEGY, SNAPRELAY_HYBRID), SNAPRELAY_OK);
  EXPECT_EQ(snaprelay_set(game.client, SNAPRELAY_SET_PRESET, SNAPRELAY_PRESET_LOW_LATENCY),
            SNAPRELAY_OK);
  EXPECT_EQ(snaprelay_set_prediction(game.client, &prediction), SNAPRELAY_OK);
  game.run(200, true);
  EXPECT_EQ(game.drawn_x(), 200);
  const float move = 3;
  EXPECT_EQ(snaprelay_add_input(game.client, 1, &move, sizeof move), SNAPRELAY_OK);
  EXPECT_EQ(game.drawn_x(), 203);
  EXPECT_EQ(snaprelay_set_prediction(game.client, nullptr), SNAPRELAY_OK);
  EXPECT_EQ(game.drawn_x(), 200);
}

TEST(ClientApi, DrawsOnAfterTheServerStartsAgainWithAnotherClock) {
  Game game;
  game.run(500, true);
  game.drawn_x();
  game.server.reset();
  game.server_origin_ms -= 3000;
  snaprelay_send(game.client, "input", 5, game.now_us());
  game.run(1000, true);
  EXPECT_EQ(game.stats().connections, 2U);
  EXPECT_NEAR(game.drawn_x(), 1480, 10);
}

TEST(ClientApi, EncryptsWithTheServersKeyAndNamesEachRefusal) {
  const link::Key secret{42, 42};
  const std::string right = config::format_key(link::public_key_of(secret)) + "\n";
  const std::string wrong = config::format_key(link::public_key_of({7, 7}));
  for (const auto& [key, result] : std::initializer_list<std::pair<const char*, int>>{
           {right.c_str(), SNAPRELAY_OK},
           {wrong.c_str(), SNAPRELAY_ERROR_REFUSED_WRONG_KEY},
           {nullptr, SNAPRELAY_ERROR_REFUSED_KEY_REQUIRED}}) {
    Game game({.server_key = key});
    game.acceptor.set_secret_keys({secret});
    EXPECT_EQ(game.run(100), result);
    EXPECT_EQ(game.stats().encrypted, result == SNAPRELAY_OK);
  }
  EXPECT_EQ(Game({.server_key = right.c_str()}).run(100), SNAPRELAY_ERROR_REFUSED_NO_KEY);
}

TEST(ClientApi, ClosingSaysGoodbye) {
  Game game;
  game.run(100);
  snaprelay_close(std::exchange(game.client, nullptr));
  for (const Buffer& packet : game.to_server) game.serve(packet);
  EXPECT_EQ(game.server.value().status(), link::Status::closed);
}

TEST(ClientApi, FramesThatNobodyReadsAreBoundedAndCounted) {
  Game game;
  game.run(25'000, true);
  EXPECT_EQ(game.stats().frames_unread, game.stats().frames_received - 1024);
}

TEST(ClientApi, CountsLossBeforeAndAfterRepair) {
  Game game;
  game.settings.repair = link::Repair::automatic;
  game.run(200, true);
  const snaprelay_stats before = game.stats();
  game.server->send_frame(Buffer(8), game.server_time());
  while (game.server->poll_packet(game.server_time())) {
  }
  game.run(200, true);
  const snaprelay_stats after = game.stats();
  EXPECT_EQ(after.repair, 1U);
  EXPECT_EQ(after.packets_missing - before.packets_missing, 1U);
  EXPECT_EQ(after.frames_rebuilt, 1U);
  EXPECT_GT(after.repair_bytes_received, before.repair_bytes_received);
}

TEST(ClientApi, ACallbackCannotReenter) {
  Game game;
  game.run(5);
  EXPECT_EQ(game.result_in_callback, SNAPRELAY_ERROR_IN_CALLBACK);
}

TEST(ClientApi, ServesOlderAndNewerStructs) {
  Game game;
  game.run(100);
  snaprelay_stats older = {.struct_size = offsetof(snaprelay_stats, encrypted), .encrypted = 99};
  EXPECT_EQ(snaprelay_get_stats(game.client, &older), SNAPRELAY_OK);
  EXPECT_EQ(older.connections, 1U);
  EXPECT_EQ(older.encrypted, 99U);

  struct {
    snaprelay_options known;
    uint64_t later;
  } newer = {{sizeof newer}, 1};
  snaprelay_client* client = nullptr;
  EXPECT_EQ(snaprelay_connect("127.0.0.1:7777", &newer.known, &client),
            SNAPRELAY_ERROR_UNSUPPORTED);
  newer.later = 0;
  EXPECT_EQ(snaprelay_connect("127.0.0.1:7777", &newer.known, &client), SNAPRELAY_OK);
  snaprelay_close(client);
}

// Released programs were compiled with these places.
static_assert(sizeof(void*) != 8 || (offsetof(snaprelay_options, reference_limit_bytes) == 48 &&
                                     offsetof(snaprelay_frame, flags) == 32 &&
                                     offsetof(snaprelay_stats, pending_inputs) == 184 &&
                                     offsetof(snaprelay_prediction, flags) == 40));

TEST(ClientApi, RefusesBadAddressesAndOptions) {
  snaprelay_client* client = nullptr;
  for (const char* address :
       {"", "localhost", ":7777", "localhost:", "localhost:0", "localhost:65536", "localhost:7x",
        "::1:7777", "[::1]", "[nonsense]:7777"}) {
    EXPECT_EQ(snaprelay_connect(address, nullptr, &client), SNAPRELAY_ERROR_ADDRESS) << address;
  }
  const auto connect = [&](snaprelay_options options) {
    return snaprelay_connect("127.0.0.1:7777", &options, &client);
  };
  const std::string not_hex(64, 'g');
  EXPECT_EQ(connect({}), SNAPRELAY_ERROR_ARGUMENT);
  EXPECT_EQ(connect({.struct_size = sizeof(snaprelay_options), .mtu = 255}),
            SNAPRELAY_ERROR_ARGUMENT);
  EXPECT_EQ(connect({sizeof(snaprelay_options), ""}), SNAPRELAY_ERROR_KEY);
  EXPECT_EQ(connect({sizeof(snaprelay_options), not_hex.c_str()}), SNAPRELAY_ERROR_KEY);
  EXPECT_EQ(snaprelay_connect(nullptr, nullptr, &client), SNAPRELAY_ERROR_ARGUMENT);
  EXPECT_EQ(client, nullptr);
}

TEST(ClientApi, RefusesBadArguments) {
  Game game;
  const Buffer large(SNAPRELAY_MAX_FRAME_BYTES + 1);
  EXPECT_EQ(snaprelay_send(game.client, large.data(), large.size(), 0), SNAPRELAY_ERROR_TOO_LARGE);
  EXPECT_EQ(snaprelay_add_input(game.client, 1, large.data(), 1025), SNAPRELAY_ERROR_TOO_LARGE);
  EXPECT_EQ(snaprelay_send(game.client, nullptr, 1, 0), SNAPRELAY_ERROR_ARGUMENT);
  EXPECT_EQ(snaprelay_update(nullptr, 0), SNAPRELAY_ERROR_ARGUMENT);
  EXPECT_EQ(snaprelay_update(game.client, INT64_MAX), SNAPRELAY_ERROR_ARGUMENT);
  EXPECT_EQ(snaprelay_receive(game.client, nullptr), SNAPRELAY_ERROR_ARGUMENT);
  EXPECT_EQ(snaprelay_set(game.client, SNAPRELAY_SET_STRATEGY, 4), SNAPRELAY_ERROR_ARGUMENT);
  EXPECT_EQ(snaprelay_set(game.client, SNAPRELAY_SET_DELAY_US, -2), SNAPRELAY_ERROR_ARGUMENT);
  EXPECT_EQ(snaprelay_set(game.client, 999, 0), SNAPRELAY_ERROR_UNSUPPORTED);
}

TEST(ClientApi, EveryResultHasItsOwnSentence) {
  std::set<std::string> sentences;
  for (int result = -100; result < 100; ++result) sentences.insert(snaprelay_error_string(result));
  // Two successes, fourteen errors, eleven refusals and "unknown".
  EXPECT_EQ(sentences.size(), 28U);
}

}  // namespace
}  // namespace snaprelay
