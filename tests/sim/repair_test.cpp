// What repair delivers and costs. Each test prints its row of the table in docs/repair.md.
#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "analyze/trace.hpp"
#include "config/schema/file.hpp"
#include "plain_run.hpp"
#include "sim/world/delivery.hpp"
#include "sim/world/game.hpp"

namespace snaprelay::sim {
namespace {

struct Recorded {
  const char* trace;
  /// Under the source folder.
  const char* schema;
  int hertz;
};
constexpr Recorded kCubes{"cubes_push", "config/schemas/cubes.yaml", 60};
constexpr Recorded kShooter{"shooter_struct", "config/schemas/shooter_struct.yaml", 60};
constexpr Recorded kQuake{"q3_ctf", "config/schemas/quake3.yaml", 30};

constexpr impair::Conditions kBursts{.burst = impair::Burst::of_mean(0.05, 3)};

uint64_t repair_setting(const char* name, uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text ? std::strtoull(text, nullptr, 10) : otherwise;
}

class RepairTargets : public testing::Test {
 protected:
  void use_random_bytes() {
    name_ = "100 random bytes";
    trial_.frame = [frame = Buffer()](size_t tick) mutable {
      Random random(tick);
      return Bytes(frame = noise(100, random));
    };
  }

  void use(const Recorded& recorded) {
    SKIP_IN_PLAIN_RUN("it codes a trace for some seconds");
    const std::filesystem::path source = SNAPRELAY_SOURCE_DIR;
    const char* shared = std::getenv("SNAPRELAY_SHARED");
    const std::filesystem::path path = (shared ? shared : source / "../shared") / "traces" /
                                       (std::string(recorded.trace) + ".trace.zst");
    if (!std::filesystem::exists(path)) GTEST_SKIP() << path << " is missing";
    name_ = recorded.trace;
    records_ = analyze::read_trace(path);
    trial_.frame = [this](size_t tick) { return Bytes(records_[tick % records_.size()].frame); };
    trial_.tick = Duration(std::chrono::seconds(1)) / recorded.hertz;
    std::string fault;
    trial_.setup.server.profile =
        codec::Profile::from_schema(config::load_schema(source / recorded.schema), fault);
  }

  /// Plays the stream without repair and with it.
  void run(const char* network_name, const impair::Conditions& network) {
    trial_.ticks = repair_setting("SNAPRELAY_REPAIR_FRAMES", 12'000);
    trial_.setup.seed = repair_setting("SNAPRELAY_SIM_SEED", 1);
    trial_.network = network;
    off = measure_delivery(trial_)[0];
    trial_.setup.server.repair = link::Repair::automatic;
    const std::array<Delivery, 2> both = measure_delivery(trial_);
    on = both[0];
    inputs = both[1];
    bytes_ratio = on.bytes / off.bytes;
    std::printf(
        "| %s | %s | %.2f%% | %.2f%% | %.2f%% | %.2f%% | %.2f%% | %.0f → %.0f | %.2f | %.3f | %.2f "
        "|\n",
        name_, network_name, 100 * off.delivered(), 100 * on.within(1), 100 * on.within(4),
        100 * on.within(15), 100 * on.delivered(), off.bytes, on.bytes, bytes_ratio,
        on.packets / off.packets, off.stale_ticks > 0 ? on.stale_ticks / off.stale_ticks : 1);
    EXPECT_LE(on.packets / off.packets, 1.02);
    EXPECT_GE(inputs.delivered(), 0.999);
  }

  void expect_rare_loss_target() {
    if (IsSkipped()) return;
    run("0.1%", {.loss = 0.001});
    EXPECT_EQ(on.delivered(), 1);
    EXPECT_GE(on.within(1), 0.997);
    EXPECT_LE(bytes_ratio, 0.65);
  }

  void expect_scattered_loss_target(double most_bytes) {
    if (IsSkipped()) return;
    run("5%", {.loss = 0.05});
    EXPECT_GE(on.within(1), 0.985);
    EXPECT_GE(on.within(4), 0.999);
    EXPECT_LE(bytes_ratio, most_bytes);
  }

  void expect_burst_target() {
    if (IsSkipped()) return;
    run("5% in bursts of 3", kBursts);
    EXPECT_GE(on.within(15), 0.995);
    EXPECT_LE(on.stale_ticks, 1.15 * off.stale_ticks);
    EXPECT_LE(bytes_ratio, 2.2);
  }

  Delivery off;
  Delivery on;
  Delivery inputs;
  double bytes_ratio = 0;

 private:
  const char* name_ = "";
  std::vector<analyze::TraceRecord> records_;
  DeliveryTrial trial_;
};

TEST_F(RepairTargets, CubesAtRareLoss) {
  use(kCubes);
  expect_rare_loss_target();
}

TEST_F(RepairTargets, ShooterAtRareLoss) {
  use(kShooter);
  expect_rare_loss_target();
}

TEST_F(RepairTargets, CubesAtScatteredLoss) {
  use(kCubes);
  expect_scattered_loss_target(0.9);
}

TEST_F(RepairTargets, ShooterAtScatteredLoss) {
  use(kShooter);
  expect_scattered_loss_target(0.9);
}

TEST_F(RepairTargets, QuakeAtScatteredLoss) {
  use(kQuake);
  expect_scattered_loss_target(1.4);
}

TEST_F(RepairTargets, RandomBytesAtHeavyLoss) {
  use_random_bytes();
  run("10%", {.loss = 0.1});
  EXPECT_GE(on.within(4), 0.995);
  EXPECT_LE(bytes_ratio, 2.3);
}

TEST_F(RepairTargets, RandomBytesWithoutLoss) {
  use_random_bytes();
  run("none", {});
  EXPECT_EQ(on.within(0), 1);
  EXPECT_LE(bytes_ratio, 1.25);
}

TEST_F(RepairTargets, CubesInBursts) {
  use(kCubes);
  expect_burst_target();
}

TEST_F(RepairTargets, ShooterInBursts) {
  use(kShooter);
  expect_burst_target();
}

TEST_F(RepairTargets, QuakeInBursts) {
  use(kQuake);
  expect_burst_target();
}

TEST_F(RepairTargets, RandomBytesInBursts) {
  use_random_bytes();
  expect_burst_target();
}

}  // namespace
}  // namespace snaprelay::sim
