#include <gmock/gmock.h>

#include <set>
#include <thread>

#include "client/failure.hpp"
#include "connect/program/status_line.hpp"
#include "connect/server_locator.hpp"

namespace snaprelay::connect {
namespace {

using namespace std::chrono_literals;

Address server_at(std::string_view host) { return {Ip::parse(host).value(), 7777}; }

class Locating : public ::testing::Test {
 protected:
  ServerLocator locate(std::vector<Address> addresses, ServerLocator::Resolve resolve = {}) {
    return {std::move(addresses), std::move(resolve),
            [this](const Address& address) { return !unrouted.contains(address); }};
  }
  const Address& after_more_silence(ServerLocator& locator) {
    locator.on_silence(now += ServerLocator::kRetryInterval);
    return locator.current();
  }

  const Address first = server_at("192.0.2.1");
  const Address second = server_at("192.0.2.2");
  const Address v6 = server_at("2001:db8::1");
  std::set<Address> unrouted;
  Instant now{1h};
};

TEST_F(Locating, AddressesThatNeverAnsweredAreTriedInTurn) {
  unrouted = {v6};
  ServerLocator locator = locate({first, second, v6});
  EXPECT_EQ(locator.current(), first);
  EXPECT_EQ(after_more_silence(locator), second);
  locator.on_silence(now + 1s);
  EXPECT_EQ(locator.current(), second);
  EXPECT_EQ(after_more_silence(locator), first);
}

TEST_F(Locating, AnAddressThatAnsweredIsWaitedForWhileItHasARoute) {
  ServerLocator locator = locate({first, second, v6});
  locator.on_answer();
  EXPECT_EQ(after_more_silence(locator), first);
  unrouted = {first, second, v6};
  EXPECT_EQ(after_more_silence(locator), first);
  unrouted = {first, second};
  EXPECT_EQ(after_more_silence(locator), v6);
}

TEST_F(Locating, ANameIsFollowedAndAFailedLookupChangesNothing) {
  ServerLocator locator = locate({first}, [this, calls = std::make_shared<int>()] {
    client::require(++*calls > 1, SNAPRELAY_ERROR_RESOLVE);
    return std::vector{second};
  });
  locator.on_answer();
  for (int i = 0; i < 10'000 && after_more_silence(locator) == first; ++i) {
    std::this_thread::sleep_for(1ms);
  }
  EXPECT_EQ(locator.current(), second);
}

TEST_F(Locating, WithoutAnyRouteItFails) {
  unrouted = {first};
  EXPECT_THROW(locate({first}), client::Failure);
}

/// Each half second brings 100 packets of 200 game bytes in 50.
StatusLine::Sample playing_for(int halves, uint64_t missing = 0) {
  const uint64_t packets = 100ULL * halves;
  return {Instant{1h} + halves * 500ms,
          SNAPRELAY_CONNECTED,
          "Connected.",
          {.rtt_us = 31'400,
           .frames_received = packets,
           .packets_received = packets,
           .packets_missing = missing,
           .payload_bytes_received = 200 * packets,
           .wire_bytes_received = 50 * packets}};
}

TEST(StatusLine, FiguresSpanTheLastFiveSeconds) {
  StatusLine line(false);
  EXPECT_EQ(line.update(playing_for(0), 80), "Connected.\n");
  EXPECT_EQ(line.update(playing_for(1, 25), 80),
            "\rRTT 31 ms, loss 20.0%, saving 75%, not encrypted");
  for (int halves = 2; halves < 11; ++halves) line.update(playing_for(halves, 25), 80);
  EXPECT_EQ(line.update(playing_for(11, 25), 80),
            "\rRTT 31 ms, loss 0.0%, saving 75%, not encrypted ");
  EXPECT_EQ(line.update(playing_for(12, 24), 10), "\rRTT 31 ms");
}

TEST(StatusLine, ALogGetsALineEveryTenSeconds) {
  StatusLine line(false);
  std::string log;
  for (int halves = 0; halves < 60; ++halves) log += line.update(playing_for(halves), {});
  EXPECT_EQ(std::count(log.begin(), log.end(), '\n'), 1 + 3);
  EXPECT_THAT(log, ::testing::Not(::testing::HasSubstr("\r")));
}

}  // namespace
}  // namespace snaprelay::connect
