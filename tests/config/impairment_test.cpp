#include <sstream>

#include "config/flags.hpp"
#include "config/loading.hpp"
#include "impair/presets.hpp"

namespace snaprelay::config {
namespace {

using namespace std::chrono_literals;

Impairment impairment(const std::string& text) {
  return loaded(with_route("impair: " + text)).routes.at(0).impairment;
}

const std::string kEverything =
    "{seed: 7, clients: [10.0.0.0/8, 'fd00::/8'], delay: 40ms, jitter: 5ms, distribution: Pareto,"
    " correlation: 25%, reorder: false, loss: 2%, burst: {enter: 1%, leave: 50%, loss: 75%},"
    " duplicate: 3%, corrupt: 4%, rate: 1Mbit/s, queue: 8KiB,"
    " spike: {every: 9s, for: 1s, delay: 200ms}, blackout: {every: 1min, for: 2s}}";

TEST(Impairment, ReadsEveryKey) {
  const impair::Conditions expected{.delay = 40ms,
                                    .jitter = 5ms,
                                    .distribution = impair::Distribution::pareto,
                                    .correlation = 0.25,
                                    .reorder = false,
                                    .loss = 0.02,
                                    .burst = {0.01, 0.5, 0.75},
                                    .duplicate = 0.03,
                                    .corrupt = 0.04,
                                    .rate_bits_per_second = 1e6,
                                    .queue_bytes = 8192,
                                    .spike = {9s, 1s},
                                    .spike_delay = 200ms,
                                    .blackout = {60s, 2s}};
  const Impairment read = impairment(kEverything);
  EXPECT_EQ(read.settings, (impair::Settings{7, {{{}, expected, expected}}}));
  EXPECT_TRUE(read.applies_to(Cidr::parse("fd00::1").network));
  EXPECT_FALSE(read.applies_to(Cidr::parse("11.0.0.1").network));
}

TEST(Impairment, TheMoreSpecificSettingWins) {
  EXPECT_EQ(describe(impairment("{to_server: {delay: 1ms}, delay: 9ms, loss: 2%}")),
            "to_client: delay 9ms, loss 2%; to_server: delay 1ms, loss 2%");
  const impair::Step step = impairment("{loss: 9%, preset: 4G}").settings.steps.at(0);
  EXPECT_EQ(step.to_server.delay, 30ms);
  EXPECT_EQ(step.to_server.loss, 0.09);
  EXPECT_GT(step.to_client.rate_bits_per_second, step.to_server.rate_bits_per_second);
  EXPECT_FALSE(impairment("off").active());
  EXPECT_FALSE(impairment("{seed: 1, delay: 0, loss: 0%}").active());
}

TEST(Impairment, ABurstLengthKeepsTheTotalLoss) {
  const auto conditions = impairment("{loss: 5%, burst: {length: 4}}").settings.steps[0].to_client;
  EXPECT_DOUBLE_EQ(conditions.mean_loss(), 0.05);
  EXPECT_DOUBLE_EQ(conditions.burst.leave, 0.25);
  EXPECT_TRUE(refused(with_route("impair: {burst: {length: 4}}"), "6:30", "set loss too"));
}

TEST(Impairment, ASequenceBuildsOnTheBaseAndReturnsToIt) {
  const std::string steps = "delay: 5ms, sequence: [{for: 1s, loss: 1%}, {for: 2s, delay: 9ms}]";
  const impair::Settings once = impairment("{" + steps + "}").settings;
  EXPECT_EQ(once.at(Direction::to_client, 0s), (impair::Conditions{.delay = 5ms, .loss = 0.01}));
  EXPECT_EQ(once.at(Direction::to_client, 1s), impair::Conditions{.delay = 9ms});
  EXPECT_EQ(once.at(Direction::to_client, 3s), impair::Conditions{.delay = 5ms});
  EXPECT_EQ(impairment("{repeat: true, " + steps + "}").settings.at(Direction::to_client, 3s).loss,
            0.01);
  EXPECT_TRUE(refused(with_route("impair: {sequence: [{loss: 1%}, {}]}"), "6:25", "\"for\""));
  EXPECT_TRUE(refused(with_route("impair: {blackout: {every: 1s, for: 1s}}"), "6:41", "shorter"));
}

TEST(Flags, GiveTheSameImpairmentAsAFile) {
  EXPECT_EQ(
      impairment_from_words(
          {"seed=7",         "clients=10.0.0.0/8",  "clients=fd00::/8",  "delay=40ms",
           "jitter=5ms",     "distribution=pareto", "correlation=25%",   "reorder=false",
           "loss=2%",        "burst-enter=1%",      "burst-leave=50%",   "burst-loss=75%",
           "duplicate=3%",   "corrupt=4%",          "rate=1Mbit/s",      "queue=8KiB",
           "spike-every=9s", "spike-for=1s",        "spike-delay=200ms", "blackout-every=1min",
           "blackout-for=2s"}),
      impairment(kEverything));
  EXPECT_EQ(impairment_from_words({"preset=wifi", "direction=to_server"}),
            impairment("{to_server: {preset: wifi}}"));
  EXPECT_FALSE(impairment_from_words({"off"}).active());
  EXPECT_EQ(complaint_of([] { impairment_from_words({"4g"}); }), "write --preset 4g");
  EXPECT_EQ(complaint_of([] {
              impairment_from_words({"delay=4ms", "off"});
            }),
            "\"off\" cannot go with other settings");
}

TEST(Flags, MakeOneRoute) {
  const Settings settings = settings_from_words(
      {"listen=:7777", "upstream=127.0.0.1:1", "upstream=127.0.0.1:2", "delay=40ms", "workers=2",
       "metrics=127.0.0.1:9", "log-level=debug", "admin-socket=off", "idle-timeout=5s"});
  const Route& route = settings.routes.at(0);
  EXPECT_EQ(route.mode, Mode::forward);
  EXPECT_EQ(route.upstreams.size(), 2U);
  EXPECT_EQ(route.idle_timeout, 5s);
  EXPECT_EQ(describe(route.impairment), "each way: delay 40ms");
  EXPECT_EQ(settings.workers, 2U);
  EXPECT_EQ(settings.log.level, LogLevel::debug);
  EXPECT_TRUE(settings.metrics_listen);
  EXPECT_FALSE(settings.admin.enabled);
}

TEST(Flags, ErrorsNameTheFlag) {
  const auto said = [](const std::string& word) {
    return complaint_of([&] { settings_from_words({"listen=:7", "upstream=127.0.0.1:8", word}); });
  };
  EXPECT_EQ(said("delay=40"), "--delay: \"40\" needs a unit; write 40ms or 40s");
  EXPECT_EQ(said("spike-every=1s"), "--spike-every: needs --spike-for too");
  EXPECT_EQ(said("burst-loss=50%"), "--burst-loss: needs --burst-enter too");
  EXPECT_EQ(said("listen=:9"), "--listen: is given twice");
  EXPECT_TRUE(said("schema=a.yaml").starts_with("--schema: \"schema\" is for encode routes"));
  EXPECT_TRUE(said("upstream=127.0.0.1:7").starts_with("--upstream: upstream 127.0.0.1:7 makes"));
}

TEST(Presets, TheDocsAndTheHelpHaveEachOnesFigures) {
  const std::string page = read_file(SNAPRELAY_SOURCE_DIR "/docs/impairment.md", 1 << 20);
  for (const impair::Preset& preset : impair::presets()) {
    const impair::Conditions& c = preset.conditions.to_client;
    std::ostringstream row;
    row << "| `" << preset.name << "` | " << to_seconds(c.delay) * 1000 << " ms | "
        << to_seconds(c.jitter) * 1000 << " ms "
        << (c.distribution == impair::Distribution::pareto ? "Pareto" : "normal") << " | "
        << c.loss * 100 << "% |";
    if (c.rate_bits_per_second > 0) {
      row << " " << c.rate_bits_per_second / 1e6 << " / "
          << preset.conditions.to_server.rate_bits_per_second / 1e6;
    }
    EXPECT_NE(page.find(row.str()), page.npos) << row.str();
    EXPECT_NE(impairment_flags().front().help.find(preset.name), page.npos) << preset.name;
  }
}

}  // namespace
}  // namespace snaprelay::config
