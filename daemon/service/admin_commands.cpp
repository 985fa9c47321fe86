// To add a command, write a function and list it in kAdminCommands. What it throws is the reply's
// error.
#include "service/admin_commands.hpp"

#include "config/flags.hpp"
#include "config/input/error.hpp"
#include "config/input/units.hpp"
#include "log/log.hpp"
#include "service/why_report.hpp"

namespace snaprelay::service {
namespace {

/// Longer than a game goes on trying by itself.
constexpr Duration kDefaultKick = std::chrono::seconds(60);

struct AdminCall {
  AdminTarget& target;
  const AdminRequest& request;
  const RequestServer::Respond& respond;
};

void answer_status(const AdminCall& call) { call.respond(admin_report(call.target.status(), {})); }

void answer_sessions(const AdminCall& call) {
  call.respond(admin_report(call.target.status(), call.target.relay().session_info()));
}

void answer_impair(const AdminCall& call) {
  const std::string& route = call.request.route;
  const config::Impairment impairment = config::impairment_from_words(call.request.words);
  if (!call.target.relay().set_impairment(route, impairment)) {
    throw std::invalid_argument("there is no route " + quote(route));
  }
  call.respond(admin_success(route + ": " + describe(impairment)));
}

/// Without a timeout, ends the drain.
std::string drain_route_or_relay(const AdminCall& call, std::optional<Duration> timeout) {
  const std::string& route = call.request.route;
  if (route.empty()) return call.target.drain(timeout);
  const Instant deadline = timeout ? std::chrono::steady_clock::now() + *timeout : kNever;
  const std::optional<size_t> sessions = call.target.relay().drain_route(route, deadline);
  if (!sessions) throw std::invalid_argument("there is no route " + quote(route));
  std::string message =
      "route " + route + ": " +
      (timeout ? fmt::format("draining {}, for at most {}", counted(*sessions, "session"),
                             config::format_duration(*timeout))
               : "taking new sessions");
  log::info("{}", message);
  return message;
}

void answer_drain(const AdminCall& call) {
  const Duration timeout = call.request.timeout.value_or(call.target.settings().drain_timeout);
  call.respond(admin_success(drain_route_or_relay(call, timeout)));
}

void answer_resume(const AdminCall& call) {
  call.respond(admin_success(drain_route_or_relay(call, std::nullopt)));
}

void answer_kick(const AdminCall& call) {
  if (call.request.words.size() != 1 || call.request.words.front().empty()) {
    throw std::invalid_argument("kick takes one word: an address, a source address or a player id");
  }
  const relay::Who who(call.request.words.front());
  const Duration refuse_for = call.request.timeout.value_or(kDefaultKick);
  const size_t sessions = call.target.relay().kick(who, refuse_for);
  const std::string message = fmt::format(
      "kicked {}: ended {}, {}", printable(who.text()), counted(sessions, "session"),
      refuse_for > Duration::zero() ? "refused for " + config::format_duration(refuse_for)
                                    : "free to return");
  log::info("{}", message);
  call.respond(admin_success(message));
}

void answer_reload(const AdminCall& call) { call.target.reload(call.respond); }

void answer_why(const AdminCall& call) {
  if (call.request.words.size() != 1) throw std::invalid_argument("why takes one word: the player");
  const Instant now = std::chrono::steady_clock::now();
  const Instant since = now - call.request.since.value_or(call.target.settings().history.keep);
  const relay::Who who(call.request.words.front());
  call.respond(why_report(call.target.relay().story(who, since), since, now));
}

constexpr std::pair<std::string_view, void (*)(const AdminCall&)> kAdminCommands[] = {
    {"status", answer_status},      //
    {"sessions", answer_sessions},  //
    {"why", answer_why},            //
    {"kick", answer_kick},          //
    {"impair", answer_impair},      //
    {"drain", answer_drain},        //
    {"resume", answer_resume},      //
    {"reload", answer_reload},      //
};

}  // namespace

void administer(AdminTarget& target, std::string_view line, const RequestServer::Respond& respond) {
  try {
    const AdminRequest request = AdminRequest::parse(line);
    for (const auto& [name, answer] : kAdminCommands) {
      if (name == request.command) return answer({target, request, respond});
    }
    throw std::invalid_argument("unknown command " + quote(request.command));
  } catch (const std::exception& error) {
    respond(admin_failure(error.what()));
  }
}

}  // namespace snaprelay::service
