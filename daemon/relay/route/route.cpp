#include "relay/route/route.hpp"

#include <algorithm>
#include <functional>

#include "base/assert.hpp"
#include "base/prefetch.hpp"
#include "relay/route/reasons.hpp"
#include "relay/route/route_health.hpp"

namespace snaprelay::relay {
namespace {

/// About a millisecond's work.
constexpr size_t kPreparedAtOnce = 32;
/// After a restart every link has a notice for its peer. Those with traffic or a ping send it at
/// once, and the others this far apart, so that few fall due before the first frames have gone.
constexpr Duration kIdleNoticeGap = std::chrono::microseconds(500);

}  // namespace

Route::Route(WorkerContext& worker, Plan plan)
    : context_(worker, std::move(plan)),
      listener_(context_, *this),
      intake_(context_, [this](Instant now) { close_evicted(now); }),
      earlier_schema_misses_(metrics().schema_misses.value()) {}

void Route::apply(Plan plan, Instant now) {
  const std::shared_ptr<const config::Route> before = context_.plan().settings;
  const session::Settings session_before = context_.for_sessions().settings;
  // A route that is renamed gets other metrics, and its sessions go with it.
  const auto open = static_cast<int64_t>(players_.size());
  const std::vector<Player*> all = players_.items();
  const auto plain = std::count_if(all.begin(), all.end(), std::mem_fn(&Player::is_plain_client));
  metrics().sessions.add(-open);
  metrics().plain_sessions.add(-plain);
  if (context_.plan().port_offset == 0) overload_.update(now);
  overload_.detach();
  context_.apply(std::move(plan));
  overload_.attach();
  metrics().sessions.add(open);
  metrics().plain_sessions.add(plain);
  earlier_schema_misses_ = metrics().schema_misses.value();
  for (Player* player : players_.items()) {
    if (settings().admits(player->path().client.ip)) {
      player->reconfigure(*before, session_before, now);
    } else {
      close(*player, metrics::CloseReason::denied, now);
    }
  }
}

void Route::housekeep(Instant now) {
  listener_.count_overflow();
  if (plan().port_offset != 0) return;
  overload_.update(now);
  metrics().set_upstreams(context_.upstreams().health(now));
  publish_route_health(context_, now);
  RouteLog& route_log = context_.log();
  route_log.report_suppressed(now);
  if (metrics().schema_misses.value() > earlier_schema_misses_ &&
      route_log.allows(RouteLog::schema_miss)) {
    route_log.print(log::Level::info,
                    "some frames do not fit the schema and go without it; snaprelay analyze "
                    "--schema, on a capture, says why");
  }
}

void Route::expect(const net::ReceiveBatch& batch, size_t count) const {
  std::array<const Player*, net::ReceiveBatch::kCapacity> players{};
  for (size_t i = 0; i < count; ++i) {
    players[i] = players_.guess(batch.path(i));
    if (players[i] != nullptr) prefetch(*players[i]);
  }
  for (const Player* player : std::span(players).first(count)) {
    if (player != nullptr) player->prefetch_session();
  }
}

void Route::give(Player& player, const Arrival& arrival, Instant now) {
  if (!listener_.gathers()) return player.from_client(arrival.datagram, arrival.at, now);
  GatheredInputs& gathered = context_.worker().gathered;
  gathered.add(player.path(), player.id(), arrival.datagram, arrival.at);
  if (gathered.full()) dispatch_gathered();
}

void Route::dispatch_gathered() {
  WorkerContext& worker = context_.worker();
  worker.gathered.take([&](std::span<const GatheredInputs::Input> inputs) {
    Player* player = find(inputs.front().path);
    if (player == nullptr || player->id() != inputs.front().id) {
      return metrics().drop(metric_for(session::DropReason::session_closed), inputs.size());
    }
    const Instant now = worker.loop.tick();
    for (const GatheredInputs::Input& input : inputs) {
      player->from_client(worker.gathered.datagram(input), input.arrived_at, now,
                          &input != &inputs.back());
    }
  });
}

Player& Route::open_player(Opening opening, std::unique_ptr<session::Session> session, Instant now,
                           link::ConnectionId id) {
  session->credit_frames(evicted_.recall(opening.path));
  Player& player = add(std::move(opening), std::move(session), id, now);
  metrics().session_opened();
  player.announce(now);
  return player;
}

Player& Route::add(Opening opening, std::unique_ptr<session::Session> session,
                   link::ConnectionId id, Instant now) {
  SNAPRELAY_ASSERT(find(opening.path) == nullptr);
  Player::Owner& owner = *this;
  auto made =
      std::make_unique<Player>(context_, owner, std::move(opening), std::move(session), id, now);
  Player& player = *made;
  players_.insert(std::move(made));
  on_added(player);
  context_.worker().trimmer.note_opened();
  player.schedule(now);
  return player;
}

std::unique_ptr<Player> Route::remove(Player& player) {
  on_removed(player);
  context_.worker().trimmer.note_closed();
  return players_.extract(player);
}

void Route::move(Player& player, const net::Path& path, Instant now) {
  SNAPRELAY_ASSERT(player.path() != path);
  // Whoever had the address before is no longer there.
  if (Player* former = find(path)) close(*former, metrics::CloseReason::evicted, now);
  if (context_.log().allows(RouteLog::sessions, now)) {
    context_.log().print(log::Level::info, "{} moved to {}", player.path().client.text(),
                         path.client.text());
  }
  std::unique_ptr<Player> moving = players_.extract(player);
  moving->set_path(path, now);
  players_.insert(std::move(moving));
  metrics().address_changes.add();
}

void Route::close(Player& player, metrics::CloseReason reason, Instant now) {
  player.finish(reason, now);
  metrics().session_closed(reason);
  remove(player);
}

Opening Route::replace(Player& player, Instant now) {
  player.finish(metrics::CloseReason::replaced, now);
  metrics().session_closed(metrics::CloseReason::replaced);
  Opening opening = player.vacate();
  remove(player);
  return opening;
}

void Route::close_all(metrics::CloseReason reason, Instant now) {
  for (Player* player : players_.items()) close(*player, reason, now);
}

void Route::close_evicted(Instant now) {
  while (Admission::Holder* holder = context_.admission().next_evicted(context_.worker().index)) {
    static_cast<Player&>(*holder).leave_as_evicted(now);
  }
}

void Route::evict(Player& player, metrics::CloseReason reason, Instant now) {
  if (reason == metrics::CloseReason::evicted)
    evicted_.remember(player.path(), player.session().frames());
  close(player, reason, now);
}

size_t Route::kick(const Who& who, Instant until, Instant now) {
  Kicks& kicks = context_.worker().shared.kicks;
  const bool every_port = who.address().value_or(Address{}).port == 0;
  size_t ended = 0;
  for (Player* player : players_.items()) {
    const SessionInfo session = player->info(now);
    // Without `upstream_source`, every session has this machine's address.
    const Address source = player->has_own_source() || !every_port ? session.source : Address{};
    if (!who.matches(session.client, source, session.player)) continue;
    if (!session.player.empty()) kicks.add(session.player, who, until);
    if (who.is_at(source))
      kicks.add(every_port ? Address{session.client.ip} : session.client, who, until);
    close(*player, metrics::CloseReason::kicked, now);
    ++ended;
  }
  return ended;
}

bool Route::prepare_some_exports(Instant now) {
  if (!unprepared_) {
    unprepared_.emplace();
    for (const Player* player : players_.items()) unprepared_->push_back(player->path());
  }
  if (unprepared_->empty()) return false;
  for (size_t i = 0; i < kPreparedAtOnce && !unprepared_->empty(); ++i) {
    if (Player* player = find(unprepared_->back())) player->prepare_export(now);
    unprepared_->pop_back();
  }
  return true;
}

void Route::export_sessions(std::vector<SavedSession>& sessions,
                            std::vector<net::Descriptor>& sockets, Instant now) {
  close_evicted(now);
  for (Player* player : players_.items()) {
    if (!player->has_upstream()) {
      close(*player, metrics::CloseReason::shutdown, now);
      continue;
    }
    sessions.push_back(player->export_state(now));
    sockets.push_back(player->release_socket());
    metrics().sessions.add(-1);
    if (player->is_plain_client()) metrics().plain_sessions.add(-1);
  }
  std::swap(exported_, players_);
  listener_.stop_reading();
}

bool Route::import_session(const SavedSession& saved, net::Descriptor socket, Instant now) {
  if (find(saved.path) != nullptr || !settings().admits(saved.path.client.ip)) return false;
  std::unique_ptr<session::Session> session = revive(saved, now);
  if (!session) return false;
  session->import_state({saved.frames, saved.age, saved.idle}, now);
  listener_.resume_flow(saved.path, saved.origin.destination, now);
  Opening opening = intake_.reclaim(saved, std::move(socket));
  add(std::move(opening), std::move(session), saved.connection_id, now)
      .rest_until(now + kIdleNoticeGap * static_cast<int64_t>(players_.size()));
  metrics().sessions.add(1);
  return true;
}

void Route::list(std::vector<SessionInfo>& sessions, Instant now) const {
  for (const Player* player : players_.items()) sessions.push_back(player->info(now));
}

}  // namespace snaprelay::relay
