// Path tables and work budgets.
#include "base/random.hpp"
#include "relay/fixtures.hpp"
#include "relay/route/path_table.hpp"
#include "relay/route/work_budget.hpp"

namespace snaprelay::relay {
namespace {

TEST(PathTable, FindsExactlyWhatIsInItThroughRandomChanges) {
  struct Item {
    const net::Path& path() const { return own; }
    net::Path own;
  };
  PathTable<Item> table;
  std::array<Item*, 300> expected{};
  Random dice(1);
  for (int step = 0; step < 20000; ++step) {
    const auto port = static_cast<uint32_t>(dice.below(expected.size()));
    const net::Path path{{{}, port}};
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

}  // namespace
}  // namespace snaprelay::relay
