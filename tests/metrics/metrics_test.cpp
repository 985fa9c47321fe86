#include <gtest/gtest.h>

#include <fstream>
#include <set>
#include <sstream>
#include <thread>

#include "metrics/registry.hpp"

namespace snaprelay::metrics {
namespace {

using namespace std::chrono_literals;

/// The value of the one series that is spelt so, or nothing.
std::optional<double> sample(const Registry& registry, const std::string& series) {
  const std::string page = registry.render();
  const size_t at = page.find('\n' + series + ' ');
  if (at == std::string::npos) return std::nullopt;
  return std::stod(page.substr(at + series.size() + 2));
}

template <size_t Size>
void expect_search_agrees_with_scan(const Buckets<Size>& buckets) {
  std::vector<uint64_t> samples = {0, UINT64_MAX};
  for (int bit = 0; bit < 64; ++bit) samples.push_back(uint64_t{1} << bit);
  for (size_t i = 0; i < Size; ++i) {
    ASSERT_LT(buckets.bound(i), buckets.bound(i + 1));
    samples.insert(samples.end(), {buckets.bound(i) - 1, buckets.bound(i), buckets.bound(i) + 1});
  }
  for (const uint64_t value : samples) {
    size_t expected = 0;
    while (value > buckets.bound(expected)) ++expected;
    EXPECT_EQ(buckets.find(value), expected) << value;
  }
}

TEST(Buckets, TheTableFindsWhatAScanFinds) {
  expect_search_agrees_with_scan(kRttBuckets);
  expect_search_agrees_with_scan(kJitterBuckets);
  expect_search_agrees_with_scan(kProcessingBuckets);
  expect_search_agrees_with_scan(kDejitterBuckets);
  expect_search_agrees_with_scan(kReferenceAgeBuckets);
}

TEST(Buckets, RoundTripsAreAboutTenPercentApartFrom10To300Ms) {
  for (size_t i = kRttBuckets.find(10'000'000); i < kRttBuckets.find(300'000'000); ++i) {
    EXPECT_LE(kRttBuckets.bound(i + 1) * 100, kRttBuckets.bound(i) * 111) << i;
  }
}

TEST(Registry, WorkersAreAddedUpExceptInWhatDescribesTheRoute) {
  Registry registry;
  const std::array blocks = {registry.attach("a", "encode", 0), registry.attach("a", "encode", 1)};
  for (const auto& block : blocks) {
    block->session_opened();
    block->max_sessions.set(100);
    block->on_rtt(40ms);
    block->drop(DropReason::denied, 3);
    block->set_upstreams({{"game:1", block == blocks[0]}, {"game:2", true}});
  }
  blocks[1]->on_rtt(1h);
  const std::string route = R"({route="a",mode="encode")";
  EXPECT_EQ(registry.sessions(), 2);
  EXPECT_EQ(sample(registry, "snaprelay_sessions" + route + "}"), 2);
  EXPECT_EQ(sample(registry, "snaprelay_max_sessions" + route + "}"), 100);
  EXPECT_EQ(sample(registry, "snaprelay_dropped_total" + route + R"(,reason="denied"})"), 6);
  EXPECT_EQ(sample(registry, "snaprelay_upstream_up" + route + R"(,upstream="game:1"})"), 0);
  EXPECT_EQ(sample(registry, "snaprelay_upstream_up" + route + R"(,upstream="game:2"})"), 1);
  EXPECT_EQ(sample(registry, "snaprelay_rtt_seconds_bucket" + route + R"(,le="0.039"})"), 0);
  EXPECT_EQ(sample(registry, "snaprelay_rtt_seconds_bucket" + route + R"(,le="0.0425"})"), 2);
  EXPECT_EQ(sample(registry, "snaprelay_rtt_seconds_bucket" + route + R"(,le="+Inf"})"), 3);
  EXPECT_EQ(sample(registry, "snaprelay_rtt_seconds_sum" + route + "}"), 3600.08);
}

TEST(Registry, EachEndCountsFramesInTheDirectionThatItSends) {
  Registry registry;
  const auto block = registry.attach("a", "decode", 0);
  block->on_frame_sent(0);
  block->on_frame_sent(3);
  block->on_frame_lost();
  const std::string route = R"({route="a",mode="decode")";
  const std::string up = route + R"(,direction="to_server"})";
  const std::string down = route + R"(,direction="to_client"})";
  EXPECT_EQ(sample(registry, "snaprelay_frames_sent_total" + up), 2);
  EXPECT_EQ(sample(registry, "snaprelay_frames_lost_total" + up), 1);
  EXPECT_EQ(sample(registry, "snaprelay_frames_sent_total" + down), 0);
  EXPECT_EQ(sample(registry, "snaprelay_reference_age_frames_count" + route + "}"), 1);
}

TEST(Registry, AForwardRouteHasNoneOfTheLinksSeries) {
  Registry registry;
  const auto block = registry.attach("a", "forward", 0);
  block->payload_bytes[Direction::to_client].add(70);
  for (const char* absent : {"rtt", "frames_lost", "reference_age", "resends_total", "bad_check"}) {
    EXPECT_EQ(registry.render().find(absent), std::string::npos) << absent;
  }
  EXPECT_EQ(sample(registry,
                   R"(snaprelay_wire_bytes_total{route="a",mode="forward",direction="to_client"})"),
            70);
}

TEST(Registry, SeriesLastAsLongAsTheRoute) {
  Registry registry;
  const std::string series = R"(snaprelay_sessions_opened_total{route="a",mode="forward"})";
  auto block = registry.attach("a", "forward", 0);
  EXPECT_EQ(sample(registry, series), 0);
  block->session_opened();
  block = registry.attach("a", "forward", 0);
  EXPECT_EQ(sample(registry, series), 1);
  block.reset();
  EXPECT_EQ(sample(registry, series), std::nullopt);
}

TEST(Registry, ScrapesDuringTrafficLoseNothing) {
  constexpr int kSamples = 100'000;
  Registry registry;
  const std::string series = R"(snaprelay_rtt_seconds_count{route="a",mode="encode"})";
  const std::array blocks = {registry.attach("a", "encode", 0), registry.attach("a", "encode", 1)};
  const auto work = [](RouteMetrics* block) {
    for (int i = 0; i < kSamples; ++i) block->on_rtt(std::chrono::microseconds(i));
  };
  std::thread first(work, blocks[0].get());
  std::thread second(work, blocks[1].get());
  std::vector<std::optional<double>> counts(10);
  for (auto& count : counts) count = sample(registry, series);
  first.join();
  second.join();
  EXPECT_TRUE(std::is_sorted(counts.begin(), counts.end()));
  EXPECT_EQ(sample(registry, series), 2 * kSamples);
}

TEST(Manual, ListsExactlyTheMetricsAndDropReasonsThatAreExported) {
  std::set<std::string> documented;
  std::ifstream manual(SNAPRELAY_SOURCE_DIR "/docs/metrics.md");
  for (std::string line; std::getline(manual, line);) {
    if (!line.starts_with("| `") || line[3] == '/') continue;
    documented.insert(line.substr(3, line.find_first_of("`{", 3) - 3));
  }

  Registry registry;
  const std::array blocks = {registry.attach("a", "encode", 0), registry.attach("b", "decode", 0)};
  blocks[0]->set_upstreams({{"game:1", true}});
  blocks[0]->set_facts_source([] { return RouteFacts{.sessions_by_key = {{"0123abcd", 1}}}; });
  std::set<std::string> exported(kDropReasonNames.begin(), kDropReasonNames.end());
  for (const std::string_view reason : link::kDropReasonNames) {
    EXPECT_TRUE(exported.emplace(reason).second) << reason << " would be two series in one";
  }
  std::istringstream page(registry.render());
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with("# TYPE ")) exported.insert(line.substr(7, line.rfind(' ') - 7));
  }
  EXPECT_EQ(documented, exported);
}

}  // namespace
}  // namespace snaprelay::metrics
