#include "link/types.hpp"
#include "metrics/route_metrics.hpp"
#include "net/error_queue.hpp"
#include "net/listener.hpp"
#include "net/peer.hpp"
#include "net/proxy_header.hpp"
#include "net/send_batch.hpp"
#include "net/stamp_clock.hpp"
#include "net/steering.hpp"

namespace snaprelay::net {
namespace {

TEST(SendBatch, PacketsThatCrossTheKernelAsOneArriveAsTheyWereAdded) {
  const Peer sender;
  std::array<Peer, 2> receivers;
  metrics::RouteMetrics counts(Direction::to_client);
  SendBatch batch(Direction::to_client);
  batch.count_in(counts);
  batch.aim(sender.socket());

  std::vector<size_t> sizes(70, 1200);
  sizes.insert(sizes.end(), {300, 300, 0, 0, 1200, 1300, 7, 1200, 1200, 1200});
  const auto packet = [&](size_t i) { return std::string(sizes[i], static_cast<char>(i)); };
  const auto receiver = [&](size_t i) -> Peer& {
    return receivers.at(i + 2 == sizes.size() ? 1 : 0);
  };
  for (size_t i = 0; i < sizes.size(); ++i) {
    const Path path{receiver(i).own()};
    batch.add({as_bytes(packet(i)), kNever, true}, &path);
  }
  batch.send();
  for (size_t i = 0; i < sizes.size(); ++i) ASSERT_EQ(receiver(i).receive(), packet(i)) << i;
  EXPECT_EQ(counts.datagrams_sent[Direction::to_client].value(), sizes.size());
}

TEST(SendBatch, GivesUpSegmentsThatTheKernelCallsInvalidAndLosesNone) {
  const Peer sender;
  Peer receiver;
  // Segments need checksums.
  ASSERT_TRUE(set_option(sender.socket(), SOL_SOCKET, SO_NO_CHECK, 1));
  metrics::RouteMetrics counts(Direction::to_client);
  SendBatch batch(Direction::to_client);
  batch.count_in(counts);
  batch.aim(sender.socket());
  const auto send_two = [&](const Path& path) {
    for (const char* packet : {"one", "two"}) batch.add({as_bytes(packet), kNever, true}, &path);
    batch.send();
  };

  send_two({address("127.0.0.1", 0)});
  EXPECT_TRUE(batch.segments()) << "it was the address that was invalid";
  send_two({receiver.own()});
  EXPECT_FALSE(batch.segments());
  EXPECT_EQ(receiver.receive(), "one");
  EXPECT_EQ(receiver.receive(), "two");
}

TEST(SendBatch, AClientThatHasGoneCostsTheNextOneNothing) {
  const Listener listener(address("127.0.0.1", 0), 1);
  Peer present;
  const Path gone{Peer().own()};
  const Path there{present.own()};
  metrics::RouteMetrics counts(Direction::to_client);
  SendBatch batch(Direction::to_client);
  batch.count_in(counts);
  batch.aim(listener.socket(0));
  for (const char* datagram : {"a", "b", "c"}) {
    batch.add({as_bytes(datagram)}, &gone);
    batch.add({as_bytes(datagram)}, &there);
  }
  batch.send();
  for (const char* datagram : {"a", "b", "c"}) EXPECT_EQ(present.receive(), datagram);
  EXPECT_GT(take_refusals(listener.socket(0)), 0U);
}

TEST(Listener, LeavesNoErrorQueueOrStampsToTheNextProcess) {
  const std::vector<Descriptor> sockets = Listener(address("127.0.0.1", 0), 1).release();
  for (const auto& [level, option] :
       {std::pair<int, int>{IPPROTO_IP, IP_RECVERR}, {SOL_SOCKET, SO_TIMESTAMPNS}}) {
    int value = -1;
    socklen_t size = sizeof value;
    getsockopt(sockets.at(0).get(), level, option, &value, &size);
    EXPECT_EQ(value, 0) << option;
  }
}

TEST(StampClock, AStepOfTheWallClockIsNoWait) {
  constexpr Duration kWall = 1000h;
  for (const Duration step : {Duration(0s), Duration(1h), Duration(-1h), Duration(-500ms)}) {
    StampClock clock;
    clock.synchronise(kWall, kStart);
    clock.synchronise(kWall + step + 100ms, kStart + 100ms);
    EXPECT_EQ(clock.to_instant(kWall + 10ms), kStart + 10ms) << step.count();
    EXPECT_EQ(clock.to_instant(kWall + step + 90ms), kStart + 90ms) << step.count();
  }
}

size_t worker_that_receives(const Listener& listener, size_t workers) {
  std::vector<pollfd> sockets;
  for (size_t i = 0; i < workers; ++i) sockets.push_back({listener.socket(i), POLLIN});
  poll(sockets.data(), workers, kPatienceOfTests.count());
  for (size_t i = 0; i < workers; ++i) {
    if (recv(listener.socket(i), nullptr, 0, 0) == 0) return i;
  }
  return workers;
}

void expect_kernel_to_steer_as_computed(std::string_view host) {
  constexpr size_t kWorkers = 3;
  const Listener listener(address(host, 0), kWorkers);
  ASSERT_TRUE(listener.steer(true));
  for (int i = 0; i < 60; ++i) {
    const Peer client(address(host, 0));
    const uint16_t id = i % 3 == 0 ? 0 : i * 1021;
    Buffer packet;
    if (i % 2 == 0) write_proxy_header({client.own(), listener.address()}, packet);
    packet.resize(packet.size() + link::kConnectionIdOffset);
    Writer(packet).u64(id);
    client.send(as_text(packet), listener.address());
    EXPECT_EQ(worker_that_receives(listener, kWorkers), worker_for(client.own(), id, kWorkers))
        << i;
  }
}

TEST(Steering, TheKernelAgreesOverIpv4) { expect_kernel_to_steer_as_computed("127.0.0.1"); }

TEST(Steering, TheKernelAgreesOverIpv6) {
  if (!bind_to(udp_socket(AF_INET6).get(), address("::1", 0))) GTEST_SKIP() << "no IPv6 here";
  expect_kernel_to_steer_as_computed("::1");
}

TEST(Listener, NeverJoinsTheGroupOfAnotherRelay) {
  const Listener first(address("127.0.0.1", 0), 2);
  EXPECT_THROW(Listener(first.address(), 2), std::system_error);
}

}  // namespace
}  // namespace snaprelay::net
