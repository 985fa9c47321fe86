#include "relay/route/player.hpp"

#include "base/prefetch.hpp"
#include "net/entropy.hpp"
#include "relay/route/outcome_metrics.hpp"
#include "relay/route/path_limits.hpp"
#include "relay/route/reasons.hpp"
#include "session/coded_session.hpp"
#include "session/forward_session.hpp"

namespace snaprelay::relay {
namespace {

/// A deadline this far off is the idle timeout, which moves on with every frame. Letting its timer
/// ring early is cheaper than moving it each time.
constexpr Duration kDistantDeadline = std::chrono::seconds(1);
/// A deadline that rings this late shows that the worker has stalled.
constexpr Duration kLateDeadline = std::chrono::milliseconds(20);
constexpr Duration kLateDeadlineRetry = std::chrono::milliseconds(1);
/// A segment is never fragmented, so it must fit any path, even behind a PROXY header.
constexpr size_t kSmallInputBytes = 400;

std::string_view status_name(std::optional<link::Status> status) {
  if (!status) return "forwarding";
  switch (*status) {
    case link::Status::connecting:
      return "connecting";
    case link::Status::connected:
      return "connected";
    case link::Status::silent:
      return "silent";
    case link::Status::closed:
      break;
  }
  return "closed";
}

}  // namespace

Player::Player(RouteContext& route, Owner& owner, Opening opening,
               std::unique_ptr<session::Session> session, link::ConnectionId id, Instant now)
    : route_(route),
      owner_(owner),
      path_(opening.path),
      origin_(opening.origin),
      slot_(std::move(opening.slot)),
      upstream_(route, origin_.source, std::move(opening.dialling), *this),
      session_(std::move(session)),
      reader_(route.worker(), upstream_, *session_, *this),
      id_(id),
      // Before the workers start, it is from the previous process, which recorded its join.
      announced_(!route.worker().started) {
  slot_.assign(*this);
  if (session_->settled()) slot_.settle();
  start_impairment(now);
  // A link from before a restart was proved there, and one without a token needs no proof.
  if (session_->coded() && upstream_.is_open()) identify(now);
}

Player::~Player() { route_.worker().loop.timers().cancel(*this); }

void Player::prefetch_session() const {
  // Every kind of session is at least this large, and its kind is not known without a miss.
  prefetch(*session_, sizeof(session::ForwardSession));
  if (history_) prefetch(history_->recorder());
}

// The memory arrives during the system call that reads.
void Player::on_readable() {
  prefetch(*this);
  prefetch_session();
  reader_.read();
}

void Player::from_client(Bytes datagram, Instant arrived_at, Instant now, bool more) {
  const bool costly = session_->coded();
  if (costly && !within_work_budget(now)) return conclude(now);
  const Instant began = costly ? net::read_clock() : now;
  apply(session_->handle_datagram(Direction::to_server, datagram, arrived_at, now), now);
  if (!more) conclude(now);
  if (costly) charge_work(began);
}

// After a stall the link would resend, and count as lost, what has ACKs waiting in a socket. So a
// deadline that is late waits for a whole turn of the loop.
bool Player::awaits_acks(Instant now) {
  const uint32_t turn = route_.worker().loop.turn();
  if (!late_in_turn_ && session_->coded() && now - scheduled_for_ >= kLateDeadline &&
      scheduled_for_ >= route_.worker().scheduler.started_at()) {
    late_in_turn_ = turn;
  }
  if (late_in_turn_ && turn - *late_in_turn_ > 1) late_in_turn_.reset();
  return late_in_turn_.has_value();
}

void Player::on_deadline(Instant now) {
  if (awaits_acks(now)) {
    scheduled_for_ = now + kLateDeadlineRetry;
    return route_.worker().loop.timers().set(*this, scheduled_for_);
  }
  scheduled_for_ = kNever;
  const session::Outcome& outcome = session_->handle_deadline(now);
  conclude(outcome, now);
  // Impairment puts the client's datagrams off until now.
  if (session_->coded() && session_->impaired()) charge_work(now);
  if (!outcome.end) return;
  const bool left = *outcome.end == session::End::goodbye;
  owner_.close(*this, left ? metrics::CloseReason::goodbye : metrics::CloseReason::idle, now);
}

void Player::conclude(const session::Outcome& outcome, Instant now) {
  apply(outcome, now);
  conclude(now);
}

void Player::conclude(Instant now) {
  upstream_.flush(now);
  schedule(now);
}

void Player::apply(const session::Outcome& outcome, Instant now) {
  if (outcome.authentic) identify(now);
  for (const session::Datagram& datagram : outcome.datagrams) send(datagram);
  count_outcome(outcome, route_.metrics());
  if (session_->coded()) {
    const bool beside_server = session_->inbound() == Direction::to_server;
    const Ip& peer = beside_server ? path_.client.ip : upstream_.upstream().ip;
    count_headers(outcome, !peer.is_v4(), route_.metrics());
    session_->set_ipv6(!peer.is_v4());
    if (outcome.path_mtu_changed || outcome.line_filled) {
      log_path_limits(route_, beside_server ? path_.client : upstream_.upstream(), outcome,
                      session_->report(now).stats, now);
    }
  } else if (is_plain_client()) {
    count_plain_bytes(outcome, route_.metrics());
  }
  if (outcome.settled) slot_.settle();
  if (!history_) start_history(now);
  if (outcome.refusal || outcome.unanswered) report_link_trouble(outcome, now);
}

void Player::send(const session::Datagram& datagram) {
  net::Outgoing outgoing{datagram.bytes, datagram.arrived_at, datagram.segmentable, datagram.probe};
  if (datagram.direction == Direction::to_client) return route_.send_to_client(outgoing, path_);
  outgoing.segmentable |= !datagram.probe && datagram.bytes.size() <= kSmallInputBytes;
  upstream_.send(outgoing, origin_);
}

void Player::report_link_trouble(const session::Outcome& outcome, Instant now) {
  RouteLog& route_log = route_.log();
  if (outcome.unanswered && route_log.allows(RouteLog::no_handshake)) {
    route_log.print(log::Level::warning,
                    "upstream {} does not answer the handshake; it must be an encode route, with "
                    "its UDP port open",
                    upstream_.upstream().text());
  }
  if (!outcome.refusal) return;
  if (session_->inbound() == Direction::to_server) {
    log_refused_handshake(route_, path_, *outcome.refusal, now);
  } else {
    log_turned_away(route_, path_, *outcome.refusal, now);
  }
}

void Player::schedule(Instant now) {
  const Instant deadline = session_->next_deadline();
  if (deadline == scheduled_for_) return;
  if (deadline > scheduled_for_ && deadline > now + kDistantDeadline) return;
  scheduled_for_ = deadline;
  route_.worker().loop.timers().set(*this, deadline);
}

void Player::rest_until(Instant until) {
  scheduled_for_ = until;
  route_.worker().loop.timers().set(*this, scheduled_for_);
}

bool Player::within_work_budget(Instant now) {
  if (work_.allows(now) || owner_.player_count() == 1) return true;
  apply(session_->count_drop(session::DropReason::work_limit), now);
  return false;
}

void Player::charge_work(Instant began) { work_.charge(net::read_clock() - began, began); }

void Player::start_impairment(Instant now) {
  const config::Impairment& impairment = route_.settings().impairment;
  if (!impairment.applies_to(path_.client.ip)) return session_->set_impairment(std::nullopt, now);
  const std::optional<uint64_t>& seed = impairment.settings.seed;
  session_->set_impairment(seed ? *seed : net::entropy<uint64_t>(), now);
}

void Player::identify(Instant now) {
  const link::Endpoint& link = static_cast<const session::CodedSession&>(*session_).link();
  if (!identity_.is_behind(link)) return;
  // A new token may name another server than the one that these are for.
  upstream_.flush(now);
  if (identity_.changes_player(link)) {
    if (history_) record_leave(info(now), metrics::CloseReason::replaced, history_->finish(now));
    history_.reset();
    announced_ = false;
  }
  identity_.follow(link, now - session_->report(now).age, now);
  // Only now does a session with a token have its player and its server.
  if (route_.settings().tokens) announce(now);
}

void Player::announce(Instant now) {
  if (announced_ || !has_upstream()) return;
  if (!session_->settled() && !route_.log().allows(RouteLog::sessions, now)) return;
  announced_ = true;
  record_join(identity_of(info(now)));
}

void Player::start_history(Instant now) {
  if (!session_->settled() || handed_over_) return;
  announce(now);
  history_ = std::make_unique<PlayerHistory>(route_, *this, upstream_, now);
}

void Player::set_path(const net::Path& path, Instant now) {
  path_ = path;
  if (route_.settings().impairment.applies_to(path.client.ip) != session_->impaired()) {
    start_impairment(now);
  }
}

void Player::reconfigure(const config::Route& before, const session::Settings& session_before,
                         Instant now) {
  if (route_.settings().impairment != before.impairment) start_impairment(now);
  session_->reconfigure(session_before);
  schedule(now);
}

void Player::finish(metrics::CloseReason reason, Instant now) {
  // An encode route that shuts down is likely to be back, and then its links heal by themselves.
  const bool may_return = reason == metrics::CloseReason::shutdown && id_ != 0;
  // After a failed start, the next process goes on from the same counters, which are nonces.
  const bool tell = route_.worker().started && !may_return;
  reader_.discard(now);
  apply(session_->close(tell ? session::Goodbye::send : session::Goodbye::skip, now), now);
  upstream_.flush(now);
  if (history_) {
    record_leave(info(now), reason, history_->finish(now));
  } else if (upstream_.upstream().port != 0 && route_.log().allows(RouteLog::sessions, now)) {
    record_leave(info(now), reason, {});
  }
}

void Player::prepare_export(Instant now) {
  upstream_.prepare_release();
  if (!history_) return;
  record_handover(info(now), history_->finish(now));
  history_.reset();
  handed_over_ = true;
}

SavedSession Player::export_state(Instant now) {
  reader_.flush(now);
  if (session_->holds_datagrams()) apply(session_->flush(now), now);
  upstream_.flush(now);
  prepare_export(now);
  session::State state = session_->export_state(now);
  return {.socket = upstream_.prepare_release(),
          .path = path_,
          .origin = origin_,
          .upstream = upstream_.upstream(),
          .upstream_answered = upstream_.answered(),
          .has_source = upstream_.has_own_source(),
          .frames = state.frames,
          .age = state.age,
          .idle = state.idle,
          .connection_id = id_,
          .link = std::move(state.link),
          .overflows = upstream_.overflows()};
}

SessionInfo Player::info(Instant now) const {
  const session::Report report = session_->report(now);
  return {.route = route_.settings().name,
          .mode = is_plain_client() ? config::Mode::forward : route_.settings().mode,
          .worker = route_.worker().index,
          .client = path_.client,
          .source = upstream_.source(),
          .upstream = upstream_.upstream(),
          .age = report.age,
          .idle = report.idle,
          .status = is_plain_client() ? "plain"
                    : has_upstream()  ? status_name(report.link_status)
                                      : "connecting",
          .encrypted = report.encrypted,
          .impaired = report.impaired,
          .stats = report.stats,
          .memory_bytes = report.memory_bytes + reader_.memory_bytes(),
          .dejitter_delay = report.dejitter_delay,
          .player = identity_.player(),
          .key_id = identity_.key_id(),
          .upstream_refusing = upstream_.refusing_since() != kNever};
}

}  // namespace snaprelay::relay
