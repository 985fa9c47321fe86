#include "service/admin.hpp"

#include <nlohmann/json.hpp>

#include "relay/shared/admission.hpp"

namespace snaprelay::service {
namespace {

using nlohmann::json;

constexpr double kMaxTimeoutSeconds = 366 * 24 * 3600;

std::string json_text(const json& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

std::string admin_line(json members) {
  members["version"] = kAdminVersion;
  return json_text(members) + '\n';
}

std::optional<Duration> seconds_in(const json& members, const std::string& name) {
  if (!members.contains(name)) return std::nullopt;
  const auto seconds = members[name].get<double>();
  if (seconds < 0 || seconds > kMaxTimeoutSeconds) {
    throw std::invalid_argument(name + " must be between 0 and a year");
  }
  return from_seconds(seconds);
}

double rounded_ms(Duration duration) {
  return static_cast<double>(duration / std::chrono::microseconds(1)) / 1000;
}

/// Names the counts by the way that they travel, which reads the same at either end of a link.
void add_traffic(json& out, const relay::SessionInfo& session) {
  const link::Stats& stats = session.stats;
  const Direction outward =
      session.mode == config::Mode::decode ? Direction::to_server : Direction::to_client;
  json& sent = out[std::string(name(outward))];
  json& received = out[std::string(name(opposite(outward)))];
  sent = {{"frames", stats.frames_sent},
          {"payload_bytes", stats.payload_bytes_sent},
          {"wire_bytes", stats.payload_bytes_sent}};
  received = {{"frames", stats.frames_received},
              {"payload_bytes", stats.payload_bytes_received},
              {"wire_bytes", stats.payload_bytes_received}};
  if (session.mode == config::Mode::forward) return;
  sent.update({{"wire_bytes", stats.wire_bytes_sent},
               {"expected", stats.frames_sent},
               {"lost", stats.frames_lost + stats.frames_repaired},
               {"repaired", stats.frames_repaired},
               {"repair_bytes", stats.repair_bytes_sent}});
  received.update({{"wire_bytes", stats.wire_bytes_received},
                   {"expected", stats.packets_received + stats.packets_missing},
                   {"lost", stats.packets_missing},
                   {"repaired", stats.frames_rebuilt},
                   {"repair_bytes", stats.repair_bytes_received}});
}

json session_json(const relay::SessionInfo& session) {
  const link::Stats& stats = session.stats;
  json out = {{"route", session.route},
              {"mode", name(session.mode)},
              {"worker", session.worker},
              {"address", session.client.text()},
              {"source", session.source.text()},
              {"upstream", session.upstream.text()},
              {"upstream_refusing", session.upstream_refusing},
              {"player", session.player.empty() ? json() : json(session.player)},
              {"key", session.encrypted ? json(relay::key_name(session.key_id)) : json()},
              {"status", session.status},
              {"encrypted", session.encrypted},
              {"repair", stats.repairing},
              {"impaired", session.impaired},
              {"age_ms", rounded_ms(session.age)},
              {"idle_ms", rounded_ms(session.idle)},
              {"jitter_ms", rounded_ms(stats.jitter)},
              {"drops", stats.drops},
              {"memory_bytes", session.memory_bytes},
              {"rtt_ms", nullptr},
              {"reference_age_frames", nullptr},
              {"mtu", nullptr},
              {"line_kbit_per_second", nullptr},
              {"resends", nullptr}};
  add_traffic(out, session);
  if (session.mode == config::Mode::forward) return out;
  if (stats.rtt > Duration::zero()) out["rtt_ms"] = rounded_ms(stats.rtt);
  out["reference_age_frames"] = stats.reference_age_frames;
  if (stats.mtu != 0) out["mtu"] = stats.mtu;
  if (const uint64_t limit = stats.send_limit_bytes_per_second; limit != 0) {
    out["line_kbit_per_second"] = limit * 8 / 1000;
  }
  uint64_t resends = 0;
  for (size_t i = 0; i < stats.resends.size(); ++i) {
    out["resends_by_reason"][std::string(link::kResendReasonNames[i])] = stats.resends[i];
    resends += stats.resends[i];
  }
  out["resends"] = resends;
  if (session.mode == config::Mode::decode) {
    out["dejitter_delay_ms"] = rounded_ms(session.dejitter_delay);
  }
  return out;
}

json route_json(const relay::RouteInfo& route) {
  json refusing = json::array();
  for (const Address& address : route.refusing) refusing.push_back(address.text());
  return {{"name", route.name},
          {"mode", name(route.mode)},
          {"listen", route.ports},
          {"sessions", route.sessions},
          {"impairment", describe(route.impairment)},
          {"upstreams", route.upstreams},
          {"refusing", refusing},
          {"unresolved", route.unresolved},
          {"sessions_by_key", route.sessions_by_key},
          {"draining", route.draining}};
}

}  // namespace

AdminRequest AdminRequest::parse(std::string_view line) {
  try {
    const json members = json::parse(line);
    if (members.contains("version") && members["version"] != kAdminVersion) {
      throw std::invalid_argument("this relay speaks version 1 of the admin protocol");
    }
    AdminRequest request;
    members.at("command").get_to(request.command);
    request.route = members.value("route", "");
    request.words = members.value("words", request.words);
    request.timeout = seconds_in(members, "timeout_seconds");
    request.since = seconds_in(members, "since_seconds");
    return request;
  } catch (const json::exception& error) {
    throw std::invalid_argument(std::string("not an admin request: ") + error.what());
  }
}

std::string AdminRequest::line() const {
  json members = {{"command", command}, {"route", route}, {"words", words}};
  if (timeout) members["timeout_seconds"] = to_seconds(*timeout);
  if (since) members["since_seconds"] = to_seconds(*since);
  return admin_line(std::move(members));
}

std::string counted(size_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

std::string admin_success(std::string_view message) { return admin_line({{"message", message}}); }

std::string admin_failure(std::string_view message) { return admin_line({{"error", message}}); }

std::string admin_report(const ServiceStatus& status,
                         const std::vector<relay::SessionInfo>& sessions) {
  json report = {
      {"pid", getpid()},           {"release", SNAPRELAY_VERSION}, {"config", status.config_path},
      {"workers", status.workers}, {"draining", status.draining},  {"routes", json::array()},
      {"sessions", json::array()}};
  for (const relay::RouteInfo& route : status.routes) report["routes"].push_back(route_json(route));
  for (const relay::SessionInfo& session : sessions)
    report["sessions"].push_back(session_json(session));
  return admin_line(std::move(report));
}

}  // namespace snaprelay::service
