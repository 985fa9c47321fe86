#include <map>

#include "base/random.hpp"
#include "net/event_loop.hpp"
#include "net/peer.hpp"

namespace snaprelay::net {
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

}  // namespace
}  // namespace snaprelay::net
