#include "relay/route/session_records.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "log/record.hpp"
#include "relay/route/reasons.hpp"

namespace snaprelay::relay {
namespace {

using Fields = std::vector<log::Field>;
using FieldValue = decltype(log::Field::value);

/// How a record's message begins.
std::string record_subject(const history::Identity& who) {
  return fmt::format("route {}: {}{}", who.route, who.client.text(),
                     who.player.empty() ? "" : " (player " + printable(who.player) + ")");
}

std::string way_to_server(const history::Identity& who) {
  return fmt::format("as {} to {}", who.source.text(), who.upstream.text());
}

Fields identity_fields(const char* event, const history::Identity& who) {
  return {{"event", event},
          {"route", who.route},
          {"mode", std::string(who.mode)},
          {"player", who.player.empty() ? FieldValue() : who.player},
          {"address", who.client.text()},
          {"source", who.source.text()},
          {"upstream", who.upstream.text()}};
}

/// The session's totals so far.
void add_byte_fields(Fields& fields, const SessionInfo& session) {
  const link::Stats& stats = session.stats;
  const bool sends_down = session.mode != config::Mode::decode;
  const auto add = [&](const char* down, const char* up, uint64_t sent, uint64_t received) {
    fields.push_back({down, sends_down ? sent : received});
    fields.push_back({up, sends_down ? received : sent});
  };
  add("bytes_to_client", "bytes_to_server", stats.payload_bytes_sent, stats.payload_bytes_received);
  add("wire_bytes_to_client", "wire_bytes_to_server", stats.wire_bytes_sent,
      stats.wire_bytes_received);
}

void add_network_fields(Fields& fields, const history::Summary& summary) {
  const auto add = [&fields](const char* name, bool known, double value) {
    fields.push_back({name, known ? FieldValue(value) : FieldValue()});
  };
  add("rtt_ms", summary.rtt_samples > 0, summary.rtt_ms());
  add("jitter_ms", summary.jitter_samples > 0, summary.jitter_ms());
  add("loss_to_client_percent", summary.packets[Direction::to_client] > 0,
      summary.loss_percent(Direction::to_client));
  add("loss_to_server_percent", summary.packets[Direction::to_server] > 0,
      summary.loss_percent(Direction::to_server));
}

void record_totals(const char* event, std::string_view verb, const SessionInfo& session,
                   metrics::CloseReason reason, const LagTotals& totals) {
  const history::Identity who = identity_of(session);
  const history::Summary& summary = totals.summary;
  const auto& lagging = totals.lagging_seconds;
  const auto* worst = std::max_element(lagging.begin(), lagging.end());
  const std::string cause(history::kCauseNames.at(worst - lagging.begin()));
  // Causes can overlap, so their sum could be longer than the session.
  const uint64_t lagging_seconds = *worst;

  Fields fields = identity_fields(event, who);
  fields.push_back(
      {"reason", std::string(metrics::kCloseReasonNames.at(static_cast<size_t>(reason)))});
  fields.push_back({"duration_seconds", to_seconds(session.age)});
  add_byte_fields(fields, session);
  add_network_fields(fields, summary);
  fields.push_back({"lagging_seconds", lagging_seconds});
  fields.push_back({"cause", *worst > 0 ? FieldValue(cause) : FieldValue()});

  std::string message =
      fmt::format("{} {} after {:.1f} s: {}; {}, {} bytes", record_subject(who), verb,
                  to_seconds(session.age), explain(reason), way_to_server(who),
                  session.stats.payload_bytes_sent + session.stats.payload_bytes_received);
  if (summary.rtt_samples > 0) {
    message += fmt::format(", RTT {:.1f} ms, loss {:.1f}% down and {:.1f}% up", summary.rtt_ms(),
                           summary.loss_percent(Direction::to_client),
                           summary.loss_percent(Direction::to_server));
  }
  if (*worst > 0) message += fmt::format(", lagged for {} s from {}", lagging_seconds, cause);
  log::record(log::Level::info, std::move(message), std::move(fields));
}

}  // namespace

history::Identity identity_of(const SessionInfo& session) {
  return {session.route,  name(session.mode), session.player,
          session.client, session.source,     session.upstream};
}

void record_join(const history::Identity& who) {
  log::record(log::Level::info, record_subject(who) + " connected, " + way_to_server(who),
              identity_fields("join", who));
}

void record_move(const history::Identity& who, const history::Identity& former) {
  Fields fields = identity_fields("move", who);
  fields.push_back({"former_address", former.client.text()});
  fields.push_back({"former_source", former.source.text()});
  log::record(log::Level::info,
              fmt::format("{} is now {}, {}", record_subject(former), who.client.text(),
                          way_to_server(who)),
              std::move(fields));
}

void record_episode(const SessionInfo& session, const history::Episode& episode, Instant now) {
  const history::Identity who = identity_of(session);
  using Wall = std::chrono::system_clock;
  const std::string start =
      log::timestamp(Wall::now() - std::chrono::round<Wall::duration>(now - episode.start));
  Fields fields = identity_fields("episode", who);
  fields.push_back({"cause", std::string(name(episode.cause))});
  fields.push_back({"start", start});
  fields.push_back({"duration_seconds", static_cast<double>(episode.summary.seconds)});
  add_byte_fields(fields, session);
  add_network_fields(fields, episode.summary);
  log::record(log::Level::info,
              fmt::format("{} lagged for {} s from {}: {}", record_subject(who),
                          episode.summary.seconds, start, describe(episode)),
              std::move(fields));
}

void record_leave(const SessionInfo& session, metrics::CloseReason reason,
                  const LagTotals& totals) {
  record_totals("leave", "left", session, reason, totals);
}

void record_handover(const SessionInfo& session, const LagTotals& totals) {
  record_totals("handover", "is handed over", session, metrics::CloseReason::shutdown, totals);
}

}  // namespace snaprelay::relay
