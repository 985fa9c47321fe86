#include "relay/route/player_history.hpp"

#include "relay/route/player.hpp"
#include "relay/route/route_health.hpp"

namespace snaprelay::relay {
namespace {

constexpr Duration kHistoryStep = std::chrono::seconds(1);
/// A browser asks once every few seconds, and the slowest games send ten times in one.
constexpr uint32_t kFewestPlayingTicks = 4;
/// A client whose server quit in good order sends its last datagrams within this time.
constexpr Duration kGoodbyeTime = std::chrono::milliseconds(500);

}  // namespace

PlayerHistory::PlayerHistory(RouteContext& route, const Player& player,
                             const UpstreamSocket& upstream, Instant now)
    : route_(route),
      player_(player),
      upstream_(upstream),
      recorder_(player.session().inbound(), player.session().coded()),
      second_ends_at_(now - now.time_since_epoch() % kGrid + kHistoryStep) {
  const SessionInfo info = player.info(now);
  identity_ = identity_of(info);
  recorder_.start(info.stats);
  track_ = route.worker().shared.history.with([&](history::Archive& archive) {
    return archive.open(identity_, player.session().inbound(), now - info.age,
                        second_ends_at_ - kHistoryStep);
  });
  player.session().record_to(&recorder_);
  route.worker().loop.timers().set(*this, second_ends_at_);
  route.plan().shared->refused.clear();
}

PlayerHistory::~PlayerHistory() {
  player_.session().record_to(nullptr);
  route_.worker().loop.timers().cancel(*this);
}

void PlayerHistory::on_deadline(Instant now) {
  follow_addresses(now);
  const session::Report report = player_.session().report(now);
  if (upstream_.answered() && recorder_.pauses().client().ticks() >= kFewestPlayingTicks) {
    has_played_ = true;
  }
  history::Second second = recorder_.close_second(report.stats, now, now - second_ends_at_);
  second.impaired = report.impaired;
  watch_server(second, now);
  history::Findings findings;
  while (second_ends_at_ <= now) {
    route_.worker().shared.history.with(
        [&](history::Archive& archive) { archive.append(track_, second, findings); });
    count_second(second);
    second_ends_at_ += kHistoryStep;
    // If there are more, the relay stood still through them.
    second = {.wait = second.wait, .impaired = second.impaired};
  }
  publish(findings, now);
  route_.worker().loop.timers().set(*this, second_ends_at_);
}

const LagTotals& PlayerHistory::finish(Instant now) {
  follow_addresses(now);
  history::Findings findings;
  route_.worker().shared.history.with(
      [&](history::Archive& archive) { archive.close(track_, now, findings); });
  publish(findings, now);
  return totals_;
}

void PlayerHistory::follow_addresses(Instant now) {
  if (player_.path().client == identity_.client && upstream_.source() == identity_.source &&
      upstream_.upstream() == identity_.upstream) {
    return;
  }
  const history::Identity former = std::exchange(identity_, identity_of(player_.info(now)));
  route_.worker().shared.history.with(
      [&](history::Archive& archive) { archive.move(track_, identity_); });
  record_move(identity_, former);
}

void PlayerHistory::count_second(const history::Second& second) {
  totals_.summary.add(second);
  metrics::RouteMetrics& metrics = route_.metrics();
  metrics.player_seconds.add();
  for (const Direction direction : kDirections) {
    metrics.packets_expected[direction].add(second.losses[direction].packets);
    metrics.packets_lost[direction].add(second.losses[direction].lost);
  }
}

void PlayerHistory::publish(const history::Findings& findings, Instant now) {
  for (size_t cause = 0; cause < history::kCauses; ++cause) {
    totals_.lagging_seconds[cause] += findings.lagging_seconds[cause];
    route_.metrics().lagging_seconds[cause].add(findings.lagging_seconds[cause]);
  }
  for (const history::Episode& episode : findings.ended) {
    record_episode(player_.info(now), episode, now);
  }
}

void PlayerHistory::watch_server(const history::Second& second, Instant now) {
  const history::Cadence& server = recorder_.pauses().server();
  const Instant client_sent_at = recorder_.pauses().client().last();
  const bool client_sends = recorder_.pauses().client().open_gap(now) < kHistoryStep;
  const Instant refusing_since = upstream_.refusing_since();
  // Beside the player the upstream is another relay, whose silence may be the network's.
  const bool beside_server = player_.session().inbound() == Direction::to_server;
  ServerWatch& watch = route_.plan().shared->servers;

  if (refusing_since != kNever) {
    if (has_played_ && client_sends && client_sent_at >= refusing_since + kGoodbyeTime) {
      watch.report_failure(identity_.upstream, ServerWatch::Failure::down, now);
    }
  } else if (std::exchange(server_heard_at_, server.last()) != server.last()) {
    report_server_answer(route_, identity_.upstream, now);
  } else if (beside_server && second.stalls > 0 && second.shed == 0 &&
             second.wait.get() < kHistoryStep) {
    watch.report_failure(identity_.upstream, ServerWatch::Failure::silent, now);
  }
}

}  // namespace snaprelay::relay
