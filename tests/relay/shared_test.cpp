// What a route's workers share: session limits, source addresses and upstreams.
#include <atomic>
#include <set>

#include "relay/fixtures.hpp"
#include "relay/shared/admission.hpp"
#include "relay/shared/resolver.hpp"
#include "relay/shared/source_pool.hpp"

namespace snaprelay::relay {
namespace {

using metrics::DropReason;

TEST(Admission, AFullRouteEvictsItsOldestUnsettledSessionAndNeverASettledOne) {
  Admission admission(3);
  admission.set_limits({.max_sessions = 3});
  Admission::Decision player = admission.admit(ip("192.0.2.1"), 0, kStart);
  player.slot.settle();
  const Admission::Decision older = admission.admit(ip("192.0.2.2"), 1, kStart);
  Admission::Decision newer = admission.admit(ip("192.0.2.3"), 2, kStart);
  EXPECT_EQ(newer.evicted_from, std::nullopt);

  Admission::Decision newcomer = admission.admit(ip("192.0.2.4"), 0, kStart);
  EXPECT_EQ(newcomer.evicted_from, 1U);
  EXPECT_EQ(admission.size(), 3U);

  newer.slot.settle();
  newcomer.slot.settle();
  const Admission::Decision refused = admission.admit(ip("192.0.2.5"), 0, kStart);
  EXPECT_FALSE(refused.slot);
  EXPECT_EQ(refused.refusal, DropReason::session_limit);
}

TEST(Admission, AnIpv6SubscriberIsOneAddressUntilItsSessionEnds) {
  Admission admission(1);
  admission.set_limits({.max_sessions_per_address = 1});
  {
    const Admission::Decision first = admission.admit(ip("2001:db8::1"), 0, kStart);
    EXPECT_EQ(admission.admit(ip("2001:db8::2"), 0, kStart).refusal,
              DropReason::source_session_limit);
    EXPECT_TRUE(admission.admit(ip("2001:db8:0:1::1"), 0, kStart).slot);
  }
  EXPECT_TRUE(admission.admit(ip("2001:db8::2"), 0, kStart).slot);
}

TEST(Admission, NewcomersComeAtTheConfiguredRate) {
  Admission admission(1);
  admission.set_limits({.max_new_sessions_per_second = 2});
  const auto admits = [&](Instant now) {
    return bool(admission.admit(ip("192.0.2.1"), 0, now).slot);
  };
  EXPECT_TRUE(admits(kStart) && admits(kStart));
  EXPECT_FALSE(admits(kStart + 400ms));
  EXPECT_TRUE(admits(kStart + 600ms));
}

TEST(SourcePool, AClientGetsTheSameSourceFromAnyRelay) {
  const Cidr range = Cidr::parse("127.16.0.0/12");
  SourcePool one;
  SourcePool other;
  const SourcePool::Lease bystander = other.lease(range, ip("192.0.2.9"));
  const net::Ip source = one.lease(range, ip("192.0.2.1")).source().value();
  EXPECT_TRUE(range.contains(source));
  EXPECT_EQ(other.lease(range, ip("192.0.2.1")).source(), source);
}

TEST(SourcePool, ASmallRangeIsUsedUpBeforeItIsSharedAndSparesLocalhost) {
  SourcePool pool;
  std::vector<SourcePool::Lease> leases;
  std::set<std::string> sources;
  for (int client = 1; client <= 6; ++client) {
    leases.push_back(
        pool.lease(Cidr::parse("127.0.0.0/29"), ip(fmt::format("192.0.2.{}", client))));
    sources.insert(leases.back().source().value().text());
    EXPECT_EQ(sources.size(), static_cast<size_t>(std::min(client, 5)));
  }
  EXPECT_EQ(*sources.begin(), "127.0.0.2");
  EXPECT_EQ(*sources.rbegin(), "127.0.0.6");
}

config::Route route_to(std::initializer_list<const char*> hosts) {
  config::Route route;
  for (const char* host : hosts) route.upstreams.push_back({{host, 7000}, {}, {ip(host)}});
  return route;
}

TEST(UpstreamPool, AddingAnUpstreamMovesOnlyItsOwnShareOfClients) {
  UpstreamPool three;
  UpstreamPool four;
  three.set(route_to({"192.0.2.1", "192.0.2.2", "192.0.2.3"}));
  four.set(route_to({"192.0.2.4", "192.0.2.3", "192.0.2.2", "192.0.2.1"}));
  int moved = 0;
  for (uint32_t port = 1; port <= 2000; ++port) {
    const net::Address client = address("198.51.100.1", port);
    if (three.choose(client, kStart) == four.choose(client, kStart)) continue;
    ++moved;
    EXPECT_EQ(four.choose(client, kStart).ip, ip("192.0.2.4"));
  }
  EXPECT_NEAR(moved, 500, 75);
}

TEST(UpstreamPool, OneThatRefusesIsAvoidedForAWhileUnlessAllDo) {
  UpstreamPool pool;
  pool.set(route_to({"192.0.2.1", "192.0.2.2"}));
  const net::Address client = address("198.51.100.1", 1);
  const net::Address first = pool.choose(client, kStart);
  EXPECT_TRUE(pool.report_refusal(first, kStart));
  EXPECT_FALSE(pool.report_refusal(first, kStart)) << "no longer news";
  const net::Address second = pool.choose(client, kStart);
  EXPECT_NE(second, first);
  EXPECT_EQ(pool.choose(client, kStart + UpstreamPool::kAvoidFor), first);
  pool.report_refusal(second, kStart);
  EXPECT_EQ(pool.choose(client, kStart), first);
}

TEST(ProxyFlows, ForgetsTheQuietestAndTheSilent) {
  ProxyFlows flows;
  flows.set_limits(2, 10s);
  const auto flow = [](uint16_t port) { return net::Path{address("192.0.2.1", port)}; };
  const net::Origin origin{address("198.51.100.1", 1)};
  for (const uint16_t port : {1, 2, 1, 3}) flows.remember(flow(port), 7000, origin, kStart);
  EXPECT_EQ(flows.recall(flow(2), 7000, kStart), nullptr);
  EXPECT_EQ(flows.recall(flow(1), 7001, kStart), nullptr);
  EXPECT_NE(flows.recall(flow(1), 7000, kStart + 9s), nullptr);
  EXPECT_NE(flows.recall(flow(1), 7000, kStart + 18s), nullptr);
  EXPECT_EQ(flows.recall(flow(3), 7000, kStart + 18s), nullptr);
}

TEST(Resolver, NewSessionsGetANamesNewAddressAndAFailedLookupChangesNothing) {
  log::configure(log::Level::off, log::Format::text);
  config::Route route{.name = "game", .resolve_interval = 1ms};
  route.listen = {{"127.0.0.1", 0}, {}, {ip("127.0.0.1")}};
  route.upstreams = {{{"server.example", 7000}, {}, {ip("127.0.0.2")}}};
  const std::vector<Plan> plans = make_plans({route}, 1, {}, {});
  commit(plans[0]);

  const auto lookups = std::make_shared<std::atomic<int>>();
  Resolver resolver([lookups](const config::HostPort&) -> std::vector<net::Ip> {
    if (++*lookups == 2) return {ip("127.0.0.3")};
    throw std::runtime_error("no answer");
  });
  resolver.watch(plans);
  ASSERT_TRUE(eventually([&] { return *lookups > 3; }));
  EXPECT_EQ(plans[0].shared->upstreams.choose({}, kStart), address("127.0.0.3", 7000));
}

}  // namespace
}  // namespace snaprelay::relay
