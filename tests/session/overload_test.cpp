// What is left out under overload, when, and whose turn it is.
#include "session/fixtures.hpp"
#include "session/overload/backlog.hpp"
#include "session/overload/fair_queue.hpp"
#include "session/overload/overload_detector.hpp"

namespace snaprelay::session {
namespace {

using testing::ElementsAre;

struct Shedding : testing::Test {
  /// One datagram of each size, all starting with `first_byte`.
  void tick(std::initializer_list<size_t> sizes, int first_byte = 0) {
    now += 16ms;
    for (const size_t size : sizes) {
      backlog.push(Buffer(size, static_cast<uint8_t>(first_byte)), now += 50us, workspace);
    }
  }
  /// The sizes of those that stay.
  std::vector<size_t> shed(Instant keep_before = {}) {
    const size_t before = backlog.size();
    const size_t count = backlog.shed_replaced(keep_before, workspace);
    std::vector<size_t> sizes;
    for (; !backlog.empty(); backlog.pop(workspace)) sizes.push_back(backlog.front().bytes.size());
    EXPECT_EQ(count + sizes.size(), before);
    EXPECT_EQ(backlog.memory_bytes(), 0U);
    return sizes;
  }

  link::Workspace workspace;
  Backlog backlog;
  Instant now = kStart;
};

TEST_F(Shedding, OnlyTheNewestTickStaysAndItStaysWhole) {
  tick({1200, 1200, 40});
  tick({1200, 1200, 700});
  tick({1200, 1200, 300});
  EXPECT_THAT(shed(), ElementsAre(1200, 1200, 300));
}

TEST_F(Shedding, AChatLineNeitherReplacesTheLastSnapshotNorIsReplaced) {
  tick({3000});
  tick({3001});
  tick({30});
  EXPECT_THAT(shed(), ElementsAre(3001, 30));
  tick({3000, 30});
  tick({3001});
  tick({3002});
  EXPECT_THAT(shed(), ElementsAre(3000, 30, 3002));
}

TEST_F(Shedding, SnapshotsOfNearlyOneSizeReplaceEachOtherAtAnySize) {
  for (size_t size = 1; size < 50'000; size += size / 8 + 1) {
    tick({size + size / 4});
    tick({size});
    EXPECT_THAT(shed(), ElementsAre(size));
  }
}

TEST_F(Shedding, ATagTellsKindsOfOneSizeApart) {
  for (int i = 0; i < 30; ++i) tick({300}, 1);
  tick({301}, 2);
  tick({302}, 1);
  EXPECT_THAT(shed(), ElementsAre(301, 302));
}

TEST_F(Shedding, ACounterIsNoTag) {
  for (int i = 0; i < 4; ++i) tick({300}, i);
  EXPECT_THAT(shed(), ElementsAre(300));
}

TEST_F(Shedding, ATickThatWasBegunIsFinished) {
  tick({1200, 1201});
  backlog.pop(workspace);
  tick({1202, 1203});
  tick({1204, 1205});
  EXPECT_THAT(shed(), ElementsAre(1201, 1204, 1205));
}

TEST_F(Shedding, WhatWaitedThroughARestartStays) {
  tick({300});
  tick({301});
  const Instant restart = now + 1ms;
  tick({302});
  tick({303});
  EXPECT_THAT(shed(restart), ElementsAre(300, 301, 303));
}

TEST_F(Shedding, AStreamWithoutGapsIsShedToo) {
  for (int i = 0; i < 1000; ++i) backlog.push(Buffer(300), now += 1ms, workspace);
  EXPECT_LE(shed().size(), 8U);
}

TEST_F(Shedding, LinkPacketsGoByAgeAlone) {
  for (const size_t size : {300, 301, 302, 303}) tick({size});
  EXPECT_EQ(backlog.shed_between(kStart + 20ms, now - 1ms, workspace), 2U);
  EXPECT_THAT(shed(kNever), ElementsAre(300, 303));
}

/// A worker on the virtual clock. The server sends to its players in the same order at each tick.
class ModelWorker {
 public:
  struct Player : FairQueue::Member {
    Backlog backlog;
    int served = 0;
  };

  ModelWorker(size_t count, Duration tick) : players(count), tick_(tick) {}

  /// `load` is the share of the worker's time that coding every frame would take.
  void run(Duration length, double load) {
    const Duration cost =
        from_seconds(to_seconds(tick_) * load / static_cast<double>(players.size()));
    for (const Instant until = now_ + length; now_ < until;) {
      while (next_tick_ <= now_) receive_tick();
      if (auto* player = static_cast<Player*>(queue_.pop())) {
        serve(*player, cost);
      } else {
        detector_.note_caught_up();
        now_ = next_tick_;
      }
    }
  }
  void stall(Duration length) { now_ += length; }
  Duration wait_at(double quantile) {
    std::ranges::sort(waits);
    return waits.at(static_cast<size_t>(quantile * static_cast<double>(waits.size() - 1)));
  }

  std::vector<Player> players;
  std::vector<Duration> waits;
  size_t shed = 0;

 private:
  void receive_tick() {
    for (Player& player : players) {
      player.backlog.push(as_bytes("snapshot"), next_tick_, workspace_);
      if (!player.queued()) queue_.add(player, FairQueue::Group::small);
    }
    detector_.note_arrival();
    next_tick_ += tick_;
  }

  void serve(Player& player, Duration cost) {
    Backlog& backlog = player.backlog;
    if (const size_t count =
            detector_.overloaded(now_) ? backlog.shed_replaced({}, workspace_) : 0) {
      shed += count;
      detector_.note_shed(now_);
    }
    const Duration wait = waits.emplace_back(now_ - backlog.front().arrived_at);
    if (backlog.size() > 1) detector_.note_behind(kDown, wait, backlog.tick_interval(), now_);
    backlog.pop(workspace_);
    ++player.served;
    now_ += cost;
    if (!backlog.empty()) queue_.add(player, FairQueue::Group::small);
  }

  link::Workspace workspace_;
  FairQueue queue_;
  OverloadDetector detector_;
  Duration tick_;
  Instant now_ = kStart;
  Instant next_tick_ = kStart;
};

TEST(Overload, FramesStayFreshSharesStayEvenAndItEndsWithItsCause) {
  for (const Duration tick : {8ms, 16ms, 50ms}) {
    for (const double load : {1.1, 1.5, 3.0}) {
      SCOPED_TRACE(testing::Message() << tick.count() << " ns, load " << load);
      ModelWorker worker(12, tick);
      worker.run(10s, load);
      if (load <= 1.5) {
        EXPECT_LT(worker.wait_at(0.99), 100ms);
      }
      EXPECT_LT(worker.wait_at(1), 250ms);
      const double mean = static_cast<double>(worker.waits.size()) / 12;
      for (const auto& player : worker.players) EXPECT_NEAR(player.served, mean, 0.05 * mean);

      worker.run(500ms, 0.5);
      worker.shed = 0;
      worker.stall(300ms);
      worker.run(1s, 0.5);
      EXPECT_EQ(worker.shed, 0U);
    }
  }
}

TEST(Overload, OneStallLosesNothing) {
  for (const Duration tick : {16ms, 50ms, 200ms}) {
    for (const Duration stall : {50ms, 500ms, 2000ms}) {
      for (const double load : {0.2, 0.8}) {
        ModelWorker worker(6, tick);
        worker.run(1s, load);
        worker.stall(stall);
        worker.run(5 * stall + 1s, load);
        EXPECT_EQ(worker.shed, 0U) << tick.count() << " " << stall.count() << " " << load;
        EXPECT_LT(worker.waits.back(), tick);
      }
    }
  }
}

TEST(Overload, AThrottledWorkerShedsOnlyIfItCannotCatchUp) {
  for (const double load : {0.2, 0.45}) {
    ModelWorker worker(12, 16ms);
    for (int period = 0; period < 50; ++period) {
      worker.run(30ms, load);
      worker.stall(70ms);
    }
    EXPECT_EQ(worker.shed > 0, load > 0.3);
    EXPECT_LT(worker.wait_at(1), 250ms);
  }
}

TEST(Overload, WaitsThatGrowWithDipsAreOverloadAndWaitsThatRecoverAreNot) {
  const auto is_overload = [](std::initializer_list<Duration> waits) {
    OverloadDetector detector;
    Instant now = kStart;
    for (const Duration wait : waits) {
      detector.note_behind(kDown, wait, 16ms, now += 50ms);
      detector.note_arrival();
      detector.note_behind(kDown, wait, 16ms, now + 1ms);
    }
    return detector.overloaded(now);
  };
  EXPECT_TRUE(is_overload({30ms, 80ms, 70ms, 110ms}));
  EXPECT_FALSE(is_overload({30ms, 80ms, 20ms, 70ms, 20ms}));
}

TEST(FairQueue, ACrowdOfCostlyNewcomersDoesNotHoldUpAPlayer) {
  FairQueue queue;
  std::vector<FairQueue::Member> crowd(300);
  FairQueue::Member bystander;
  for (FairQueue::Member& member : crowd) queue.add(member, FairQueue::group_for(0, 64000));
  queue.remove(crowd.back());
  for (size_t served = 1; served < crowd.size(); ++served) {
    ASSERT_NE(queue.pop(), &crowd.back());
    queue.charge(3ms);
    queue.add(bystander, FairQueue::group_for(1000, 200));
    ASSERT_EQ(queue.pop(), &bystander);
    queue.charge(10us);
  }
  EXPECT_TRUE(queue.empty());
}

}  // namespace
}  // namespace snaprelay::session
