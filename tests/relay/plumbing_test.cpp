// Timers, delay queues, batches and steering.
#include <map>

#include "base/random.hpp"
#include "relay/fixtures.hpp"
#include "relay/loop/event_loop.hpp"
#include "relay/net/listener.hpp"
#include "relay/net/proxy_header.hpp"
#include "relay/net/send_batch.hpp"
#include "relay/net/steering.hpp"
#include "relay/path_table.hpp"
#include "relay/session/delay_queue.hpp"
#include "relay/session/work_budget.hpp"

namespace snaprelay::relay {
namespace {

struct Alarm final : Timer {
  void on_deadline(Instant now) override { action(now); }
  std::function<void(Instant)> action;
};

TEST(TimerQueue, AgreesWithAPlainSearchThroughRandomChanges) {
  std::array<Alarm, 50> alarms;
  std::map<Timer*, Instant> expected;
  TimerQueue queue;
  Random dice(1);
  for (int step = 0; step < 5000; ++step) {
    Timer& timer = alarms.at(dice.below(alarms.size()));
    const Instant time = kStart + Duration(dice.below(1000));
    if (const uint64_t choice = dice.below(4); choice < 2) {
      queue.set(timer, expected[&timer] = time);
    } else if (choice == 2) {
      queue.cancel(timer);
      expected.erase(&timer);
    } else if (const Instant due = queue.earliest(); Timer* popped = queue.pop_due(time)) {
      ASSERT_LE(due, time);
      ASSERT_EQ(expected.extract(popped).mapped(), due);
    }
    Instant earliest = kNever;
    for (const auto& entry : expected) earliest = std::min(earliest, entry.second);
    ASSERT_EQ(queue.earliest(), earliest) << step;
  }
}

TEST(PathTable, FindsExactlyWhatIsInItThroughRandomChanges) {
  struct Item {
    const Path& path() const { return own; }
    Path own;
  };
  PathTable<Item> table;
  std::array<Item*, 300> expected{};
  Random dice(1);
  for (int step = 0; step < 20000; ++step) {
    const auto port = static_cast<uint32_t>(dice.below(expected.size()));
    const Path path{{{}, port}};
    ASSERT_EQ(table.find(path), expected.at(port)) << step;
    if (const Item* held = std::exchange(expected.at(port), nullptr)) {
      ASSERT_EQ(table.extract(*held).get(), held);
    } else {
      auto item = std::make_unique<Item>(Item{path});
      expected.at(port) = item.get();
      table.insert(std::move(item));
    }
  }
  EXPECT_EQ(table.items().size(), table.size());
}

TEST(EventLoop, ADeadlineNeverRingsEarly) {
  EventLoop loop([] {});
  Alarm alarm;
  Instant due = read_clock();
  int left = 50;
  alarm.action = [&](Instant now) {
    EXPECT_GE(read_clock(), due);
    --left == 0 ? loop.stop() : loop.timers().set(alarm, due = now + 300us);
  };
  loop.timers().set(alarm, due);
  loop.run();
  EXPECT_EQ(left, 0);
}

TEST(DelayQueue, ReleasesByTimeAndThenInOrder) {
  link::Workspace workspace;
  DelayQueue queue;
  for (const char* name : {"b", "c", "d", "e"}) {
    queue.push({kStart + 2ms, Direction::to_client}, as_bytes(name), 4096, workspace);
  }
  queue.push({kStart + 1ms, Direction::to_client}, as_bytes("a"), 4096, workspace);
  std::string released;
  while (queue.size() > 0) released += as_text(queue.pop().bytes);
  EXPECT_EQ(released, "abcde");
  EXPECT_EQ(queue.memory_bytes(), 0U);
}

TEST(DelayQueue, EmptyDatagramsFillItToo) {
  link::Workspace workspace;
  DelayQueue queue;
  for (int i = 0; i < 4096; ++i) queue.push({kStart, Direction::to_client}, {}, 4096, workspace);
  EXPECT_LT(queue.size(), 100U);
}

TEST(WorkBudget, HoldsAGreedyClientToAQuarterAndForgivesAStalledThread) {
  WorkBudget budget;
  budget.charge(10s, kStart);
  EXPECT_TRUE(budget.allows(kStart));
  Duration used{};
  for (Instant now = kStart; now < kStart + 100s; now += 10ms) {
    if (!budget.allows(now)) continue;
    budget.charge(10ms, now);
    used += 10ms;
  }
  EXPECT_NEAR(to_seconds(used), 25, 0.5);
}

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
}  // namespace snaprelay::relay
