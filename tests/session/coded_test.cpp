// A decode session and an encode session, joined on the virtual clock.
#include "session/decode_session.hpp"
#include "session/encode_session.hpp"
#include "session/fixtures.hpp"

namespace snaprelay::session {
namespace {

struct Coded : testing::Test {
  static constexpr Duration kStep = 1ms;

  void open() {
    player.session = std::make_unique<DecodeSession>(player.context, link::Seed{1}, now);
  }

  /// A packet takes one step to cross.
  void run(Duration length) {
    for (const Instant until = now + length; now < until;) {
      now += kStep;
      for (const Host::Sent& packet : std::exchange(relay.sent[kDown], {})) {
        player.give(kDown, packet.bytes, now);
      }
      for (const Host::Sent& packet : std::exchange(player.sent[kUp], {})) {
        if (reachable) arrive(as_bytes(packet.bytes));
      }
      for (Host* host : {&player, &relay}) {
        if (host->next_deadline() <= now) host->record(host->session->handle_deadline(now), now);
      }
    }
  }

  /// What an encode route does.
  void arrive(Bytes packet) {
    if (!relay.session) return greet(packet);
    if (address == known_address) return relay.give(kUp, as_text(packet), now);
    auto& session = static_cast<EncodeSession&>(*relay.session);
    const EncodeSession::Stray stray = session.handle_stray(packet, as_bytes(address), now, now);
    relay.record(stray.outcome, now);
    reply(stray.move.reply);
    if (stray.move.admit) session.set_address(as_bytes(known_address = address));
  }
  void greet(Bytes packet) {
    const link::Screened screened = acceptor.screen(packet, as_bytes(address), now);
    if (!screened.admit) return reply(screened.reply);
    auto end = link::Endpoint::server(relay.settings.link, 7, relay.workspace.link, relay.observer);
    if (const auto refusal = end.accept(acceptor, packet, now)) {
      return reply(acceptor.refuse(packet, *refusal));
    }
    relay.session = std::make_unique<EncodeSession>(relay.context, acceptor, std::move(end),
                                                    as_bytes(address), now);
  }
  void reply(Bytes packet) {
    if (!packet.empty()) relay.sent[kDown].push_back({std::string(as_text(packet))});
  }

  void connect() {
    open();
    player.give(kUp, "join", now);
    run(20ms);
    ASSERT_THAT(relay.texts(kUp), testing::ElementsAre("join"));
  }
  /// Returns the snapshots.
  std::vector<std::string> play(int ticks) {
    std::vector<std::string> snapshots;
    for (int i = 0; i < ticks; ++i, run(16ms)) {
      snapshots.push_back(std::string(2000, 's') + std::to_string(now.time_since_epoch().count()));
      relay.give(kDown, snapshots.back(), now);
      player.give(kUp, "input", now);
    }
    return snapshots;
  }

  link::Acceptor acceptor{link::Seed{2}};
  Host player;
  Host relay;
  Instant now = kStart;
  std::string address = "home";
  std::string known_address = address;
  bool reachable = true;
};

TEST_F(Coded, FramesCrossBothWaysAndBothEndsCountAlike) {
  connect();
  const std::vector<std::string> snapshots = play(20);
  EXPECT_EQ(player.texts(kDown), snapshots);
  EXPECT_EQ(relay.sent[kUp].size(), 21U);
  EXPECT_EQ(player.payload_bytes.values, relay.payload_bytes.values);
  EXPECT_LT(relay.wire_bytes[kDown], relay.payload_bytes[kDown] / 4);
  EXPECT_EQ(relay.times_settled, 1);
}

TEST_F(Coded, AGoodbyePassesImpairmentAndEndsThePeer) {
  connect();
  player.settings.impairment.steps = {{.to_server = {.loss = 1}}};
  player.session->set_impairment(1, now);
  player.record(player.session->close(Goodbye::send, now), now);
  run(5ms);
  EXPECT_EQ(relay.end, End::goodbye);
}

TEST_F(Coded, ASilentServerIsReportedAfterAWhile) {
  reachable = false;
  open();
  run(5s);
  EXPECT_GE(player.unanswered_at, kStart + DecodeSession::kHandshakePatience);
  EXPECT_LE(player.unanswered_at, now);
}

TEST_F(Coded, ARefusalIsReportedOnceAndIsNotSilence) {
  acceptor.set_secret_keys({link::Key{3}});
  open();
  run(4s);
  EXPECT_THAT(player.refusals, testing::ElementsAre(link::Refusal::key_required));
  EXPECT_EQ(player.unanswered_at, kNever);
}

TEST_F(Coded, DejitterRestoresTheServersCadence) {
  player.settings.dejitter = {Dejitter::Kind::fixed, 30ms};
  connect();
  play(5);
  relay.settings.impairment.steps = {{.to_client = {.delay = 10ms, .jitter = 10ms}}};
  relay.session->set_impairment(1, now);
  play(30);
  run(100ms);
  const std::vector<Host::Sent>& frames = player.sent[kDown];
  ASSERT_EQ(frames.size(), 35U);
  for (size_t i = 1; i < frames.size(); ++i) {
    EXPECT_LE(std::chrono::abs(frames[i].at - frames[i - 1].at - 16ms), kStep) << i;
  }
}

TEST_F(Coded, AClientThatMovesLosesNothingAndProvesItsAddress) {
  connect();
  address = "train";
  play(10);
  EXPECT_EQ(known_address, "train");
  EXPECT_EQ(relay.sent[kUp].size(), 11U);
}

TEST_F(Coded, ADecodeSessionGoesOnFromItsStateWithoutAHandshake) {
  connect();
  play(5);
  player.record(player.session->flush(now), now);
  const State state = player.session->export_state(now);
  player.session = std::make_unique<DecodeSession>(player.context, link::Seed{4}, now, state.link);
  EXPECT_EQ(player.session->report(now).link_status, link::Status::connected);
  const std::string last = play(20).back();
  EXPECT_EQ(player.texts(kDown).back(), last);
}

}  // namespace
}  // namespace snaprelay::session
