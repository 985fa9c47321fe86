#include "log/log.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "log/record.hpp"

namespace snaprelay::log {
namespace {

using namespace std::chrono_literals;

template <typename Action>
std::string logged_by(log::Format format, Action action) {
  testing::internal::CaptureStderr();
  log::configure(log::Level::info, format);
  action();
  log::flush(20s);
  return testing::internal::GetCapturedStderr();
}

TEST(Log, JournalLinesCarryTheirPriorityAndCannotForgeAnother) {
  EXPECT_EQ(logged_by(log::Format::journal,
                      [] {
                        log::debug("hidden");
                        log::warning("a{}b", "\n<0>");
                        log::error("{{}}");
                      }),
            "<4>a <0>b\n<3>{}\n");
}

TEST(Log, JsonSurvivesQuotesAndBytesThatAreNotText) {
  const std::string line = logged_by(log::Format::json, [] { log::info("\"{}", "\xff"); });
  EXPECT_TRUE(line.ends_with("\"level\":\"info\",\"message\":\"\\\"\\\\xff\"}\n")) << line;
}

TEST(Log, ARecordsFieldsAreMembersOfItsJsonLine) {
  const auto one = [] {
    record(Level::info, "left",
           {{"who", "a\"\n"}, {"bytes", uint64_t{7}}, {"rtt_ms", 1.5}, {"cause", {}}});
  };
  const std::string line = logged_by(Format::json, one);
  EXPECT_TRUE(line.ends_with(R"("left","who":"a\"\n","bytes":7,"rtt_ms":1.500,"cause":null})"
                             "\n"))
      << line;
  EXPECT_EQ(logged_by(Format::journal, one), "<6>left\n");
}

TEST(Log, NoRecordIsLostWhenAWholeRouteEndsAtOnce) {
  const std::string lines = logged_by(Format::journal, [] {
    for (int i = 0; i < 16384; ++i) record(Level::info, "left", {});
  });
  EXPECT_EQ(std::count(lines.begin(), lines.end(), '\n'), 16384);
}

TEST(Log, ALimiterSaysHowManyLinesItSuppressed) {
  const auto flood = [] {
    log::Limiter limiter("joins", log::Level::info, 1, 2);
    const Instant start{1h};
    for (int i = 0; i < 10; ++i) {
      if (limiter.allow(start)) log::info("join {}", i);
    }
    limiter.report(start + 1s);
    log::info("later");
    limiter.report(start + 6s);
    limiter.report(start + 60s);
  };
  EXPECT_EQ(logged_by(log::Format::journal, flood),
            "<6>join 0\n<6>join 1\n<6>later\n<6>suppressed 8 lines about joins\n");
}

}  // namespace
}  // namespace snaprelay::log
