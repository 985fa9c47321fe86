// Whole relays in this process, where the sanitizers see their threads.
#include "plain_run.hpp"
#include "relay/fixtures.hpp"
#include "session/session.hpp"

namespace snaprelay::relay {
namespace {

using metrics::DropReason;

void settle(Peer& client, const net::Address& entry, Peer& server) {
  for (uint64_t i = 0; i < session::Session::kSettlingFrames; i += 2)
    round_trip(client, entry, server);
}

TEST(Relay, NewcomersWhoEvictOneAnotherStillSettle) {
  Peer server;
  const Rig rig("forward", server.own(), "max_sessions: 1");
  std::array<Peer, 2> rivals;
  for (uint64_t i = 0; i + 1 < session::Session::kSettlingFrames; ++i) {
    round_trip(rivals.at(i % 2), rig.entry(), server);
  }
  rivals[1].send("too late", rig.entry());
  EXPECT_TRUE(eventually([&] { return rig.drops(DropReason::session_limit) == 1; }));
  round_trip(rivals[0], rig.entry(), server);
}

TEST(Relay, WorkersEvictEachOthersQueriesAndNoPlayer) {
  Peer server;
  const Rig rig("forward", server.own(), "max_sessions: 3", 3);
  Peer player;
  settle(player, rig.entry(), server);
  for (int i = 0; i < 50; ++i) {
    Peer query;
    round_trip(query, rig.entry(), server);
  }
  EXPECT_TRUE(eventually([&] { return rig.registry.sessions() == 3; }));
  const uint64_t opened = rig.total([](auto& own) { return own.sessions_opened.value(); });
  round_trip(player, rig.entry(), server);
  EXPECT_EQ(rig.total([](auto& own) { return own.sessions_opened.value(); }), opened);
}

TEST(Relay, ARouteWhoseUpstreamHasBecomeItselfOpensNoSession) {
  SKIP_IN_PLAIN_RUN("it listens on every address");
  const Peer server;
  Rig rig("forward", server.own());
  config::Route& route = rig.settings.routes[0];
  route.listen.ips = {ip("0.0.0.0")};
  rig.relay->reload(rig.settings);
  const net::Address entry = address("127.0.0.1", rig.entry().port);
  route.upstreams[0].port = entry.port;
  rig.relay->reload(rig.settings);

  Peer().send("round and round", entry);
  EXPECT_TRUE(eventually([&] { return rig.drops(DropReason::loop) == 1; }));
  EXPECT_EQ(rig.relay->session_count(), 0U);
}

TEST(Relay, ASessionThatEveryAddressRefusesWaitsAtItsFirstChoice) {
  if (!net::bind_to(net::udp_socket(AF_INET6).get(), address("::1", 0)))
    GTEST_SKIP() << "no IPv6 here";
  const net::Address place = Peer().own();
  Rig rig("forward", place);
  rig.settings.routes[0].upstreams[0].ips.push_back(ip("::1"));
  rig.relay->reload(rig.settings);
  Peer client;
  for (uint64_t refusals = 1; refusals <= 3; ++refusals) {
    client.send("anyone?", rig.entry());
    ASSERT_TRUE(
        eventually([&] { return rig.drops(DropReason::upstream_unreachable) == refusals; }));
  }
  Peer server(place);
  round_trip(client, rig.entry(), server);
}

TEST(Relay, WhatOverflowsAnUpstreamSocketIsCountedEvenInARestart) {
  Peer server;
  Rig rig("forward", server.own());
  Peer client;
  const net::Address source = round_trip(client, rig.entry(), server);
  std::vector<ExportedRoute> exported = rig.relay->stop_and_export();
  rig.relay.reset();
  constexpr uint64_t kSent = 1000;
  for (uint64_t i = 0; i < kSent; ++i) server.send(std::string(8000, 'x'), source);
  rig.relay = std::make_unique<Relay>(rig.settings, rig.registry, std::move(exported));
  rig.relay->start();

  const auto read = [](auto& own) { return own.datagrams_received[Direction::to_client].value(); };
  EXPECT_TRUE(eventually(
      [&] { return rig.total(read) + rig.drops(DropReason::receive_queue_overflow) == kSent; }));
  EXPECT_LT(rig.total(read), kSent);
}

TEST(Relay, ASessionWithABacklogDoesNotHoldUpAnother) {
  SKIP_IN_PLAIN_RUN("it listens on every address");
  Peer server;
  Rig rig("forward", server.own());
  // One socket as two clients, so that the order of arrival shows.
  rig.settings.routes[0].listen.ips = {ip("0.0.0.0")};
  rig.relay->reload(rig.settings);
  Peer client;
  const net::Address heavy = round_trip(client, address("127.0.0.1", rig.entry().port), server);
  const net::Address light = round_trip(client, address("127.0.0.2", rig.entry().port), server);
  std::vector<ExportedRoute> exported = rig.relay->stop_and_export();
  rig.relay.reset();
  rig.relay = std::make_unique<Relay>(rig.settings, rig.registry, std::move(exported));
  for (int i = 0; i < 150; ++i) server.send("heavy", heavy);
  for (int i = 0; i < 2; ++i) server.send("light", light);
  rig.relay->start();

  int ahead = 0;
  for (int lights = 0; lights < 2;) ++(client.receive() == "light" ? lights : ahead);
  EXPECT_LT(ahead, 20);
}

TEST(Relay, DelayedKeepAlivesDoNotKeepAnIdleSession) {
  const Peer mute;
  // A hello goes every 250 ms, so one of them is always waiting.
  const Rig rig("decode", mute.own(), "impair: {to_server: {delay: 600ms}}, idle_timeout: 1s");
  Peer().send("anyone?", rig.entry());
  const auto opened = [](auto& own) { return own.sessions_opened.value(); };
  ASSERT_TRUE(eventually([&] { return rig.total(opened) == 1; }));
  EXPECT_TRUE(eventually([&] { return rig.relay->session_count() == 0; }));
}

/// Until a peer hears of a restart, it codes against references that are gone.
bool peers_have_answered(const Rig& rig) {
  const std::vector<SessionInfo> sessions = rig.relay->session_info();
  return std::all_of(sessions.begin(), sessions.end(),
                     [](const SessionInfo& session) { return session.stats.rtt > 0s; });
}

class CodedRelay : public testing::Test {
 protected:
  Peer server_;
  Rig encoder_{"encode", server_.own(), "", 2};
  Rig decoder_{"decode", encoder_.entry(), "dejitter: 1ms", 2};
  std::array<Peer, 6> clients_;

  std::vector<net::Address> play(const std::string& datagram = "ping") {
    std::vector<net::Address> sources;
    for (Peer& client : clients_)
      sources.push_back(round_trip(client, decoder_.entry(), server_, datagram));
    return sources;
  }
};

TEST_F(CodedRelay, SessionsGoOnThroughRestartsWithOtherNumbersOfWorkers) {
  const std::vector<net::Address> sources = play();
  for (const unsigned workers : {3, 1, 2}) {
    for (Rig* rig : {&encoder_, &decoder_}) {
      rig->settings.workers = workers;
      rig->start(rig->relay->stop_and_export());
      EXPECT_EQ(rig->relay->session_count(), clients_.size());
      ASSERT_TRUE(eventually([rig] { return peers_have_answered(*rig); }));
      EXPECT_EQ(play(std::string(3000, static_cast<char>(workers))), sources);
      EXPECT_EQ(rig->total([](auto& own) { return own.sessions_opened.value(); }), 0U);
    }
  }
}

std::vector<net::Descriptor> copies(const std::vector<net::Descriptor>& sockets) {
  std::vector<net::Descriptor> made;
  made.reserve(sockets.size());
  for (const net::Descriptor& socket : sockets) made.emplace_back(dup(socket.get()));
  return made;
}

// After a failed start the same state is used again, and with it the same nonces.
TEST_F(CodedRelay, ARelayThatNeverStartedSendsNothing) {
  play();
  std::vector<ExportedRoute> exported = decoder_.relay->stop_and_export();
  const ExportedRoute& route = exported.at(0);
  std::vector<ExportedRoute> spare;
  spare.push_back({route.name, route.mode, route.listen, copies(route.listeners), route.sessions,
                   copies(route.session_sockets)});
  Relay(decoder_.settings, decoder_.registry, std::move(exported)).stop();
  decoder_.start(std::move(spare));
  ASSERT_TRUE(eventually([this] { return peers_have_answered(decoder_); }));
  play();
  EXPECT_EQ(encoder_.total([](auto& own) { return own.sessions_opened.value(); }), clients_.size());
}

TEST_F(CodedRelay, ReloadsAndListingsDuringTrafficDisturbNothing) {
  const std::vector<net::Address> sources = play();
  std::jthread admin([this](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      encoder_.relay->reload(encoder_.settings);
      EXPECT_EQ(encoder_.relay->session_info().size(), clients_.size());
      EXPECT_NE(encoder_.registry.render(), "");
    }
  });
  for (int tick = 0; tick < 10; ++tick) EXPECT_EQ(play(), sources);
}

}  // namespace
}  // namespace snaprelay::relay
