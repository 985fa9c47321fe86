#include "service/why_report.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "service/admin.hpp"

namespace snaprelay::service {
namespace {

using nlohmann::json;

json tenths(bool known, double value) { return known ? json(std::round(10 * value) / 10) : json(); }

json figures_of(const history::Summary& summary) {
  const auto loss = [&summary](Direction direction) {
    return tenths(summary.packets[direction] > 0, summary.loss_percent(direction));
  };
  return {{"rtt_ms", tenths(summary.rtt_samples > 0, summary.rtt_ms())},
          {"jitter_ms", tenths(summary.jitter_samples > 0, summary.jitter_ms())},
          {"loss_to_client_percent", loss(Direction::to_client)},
          {"loss_to_server_percent", loss(Direction::to_server)},
          {"server_gap_ms", tenths(true, summary.longest_gap[Direction::to_client].ms())},
          {"client_gap_ms", tenths(true, summary.longest_gap[Direction::to_server].ms())},
          {"relay_wait_ms", tenths(true, summary.longest_wait.ms())},
          {"shed", summary.shed}};
}

json others_json(const history::Census::Others& others) {
  return {{"present", others.present}, {"affected", others.affected}};
}

class StoryWriter {
 public:
  explicit StoryWriter(Instant now) : now_(now) {}

  double unix_time(Instant time) const {
    return std::round(1000 * to_seconds(system_now_ - (now_ - time))) / 1000;
  }

  json session(const relay::PlayerStory::Session& story) const {
    const history::Trace& trace = story.trace;
    const history::Identity& who = trace.identity;
    json out = {{"route", who.route},
                {"mode", who.mode},
                {"player", who.player.empty() ? json() : json(who.player)},
                {"address", who.client.text()},
                {"source", who.source.text()},
                {"upstream", who.upstream.text()},
                {"joined", unix_time(trace.joined_at)},
                {"left", trace.left_at == kNever ? json() : json(unix_time(trace.left_at))},
                {"start", unix_time(trace.start)},
                {"history", json::object()},
                {"episodes", json::array()}};
    history::Summary whole;
    for (const history::Second& second : trace.seconds) {
      whole.add(second);
      history::Summary alone;
      alone.add(second);
      const json figures = figures_of(alone);
      for (const auto& [name, value] : figures.items()) out["history"][name].push_back(value);
    }
    out["seconds"] = whole.seconds;
    out["figures"] = figures_of(whole);
    for (size_t i = 0; i < trace.episodes.size(); ++i) {
      out["episodes"].push_back(episode(trace.episodes[i], story.comparisons[i]));
    }
    return out;
  }

 private:
  json episode(const history::Episode& episode, const history::Census::Comparison& others) const {
    return {{"start", unix_time(episode.start)},
            {"seconds", episode.summary.seconds},
            {"cause", name(episode.cause)},
            {"ongoing", episode.ongoing},
            {"description", describe(episode)},
            {"figures", figures_of(episode.summary)},
            {"others_on_server", others_json(others.on_server)},
            {"others_on_relay", others_json(others.on_relay)}};
  }

  Instant now_;
  Duration system_now_ = std::chrono::system_clock::now().time_since_epoch();
};

}  // namespace

std::string why_report(const relay::PlayerStory& story, Instant since, Instant now) {
  const StoryWriter writer(now);
  json report = {{"version", kAdminVersion},
                 {"sessions", json::array()},
                 {"sessions_left_out", story.sessions_left_out},
                 {"forgotten_before", nullptr}};
  if (story.complete_since > std::max(since, Instant{})) {
    report["forgotten_before"] = writer.unix_time(story.complete_since);
  }
  for (const relay::PlayerStory::Session& session : story.sessions) {
    report["sessions"].push_back(writer.session(session));
  }
  return report.dump(-1, ' ', false, json::error_handler_t::replace) + '\n';
}

}  // namespace snaprelay::service
