#include "service/service.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <csignal>
#include <filesystem>

#include "config/input/units.hpp"
#include "log/log.hpp"
#include "metrics/registry.hpp"
#include "service/admin_commands.hpp"
#include "service/admin_socket.hpp"
#include "service/http.hpp"
#include "service/loader.hpp"
#include "service/request_server.hpp"
#include "service/restart/restart.hpp"
#include "service/supervisor.hpp"

namespace snaprelay::service {
namespace {

/// How often the watchdog is fed and a drain is checked: well inside any WatchdogSec.
constexpr Duration kServiceTick = std::chrono::milliseconds(250);
/// Long enough that a busy machine is not taken for a stuck worker.
constexpr Duration kWorkerStallLimit = 6 * relay::Relay::kHeartbeatInterval;
/// Prometheus's default for a scrape.
constexpr Duration kHttpTimeout = std::chrono::seconds(10);
/// A reload may wait for a name server.
constexpr Duration kAdminTimeout = std::chrono::seconds(60);
/// For each kind of trouble, so that the status stays a line.
constexpr size_t kMostRoutesNamed = 4;

void apply_log_settings(const config::Log& settings) {
  static_assert(static_cast<int>(config::LogLevel::off) == static_cast<int>(log::Level::off));
  static_assert(static_cast<int>(config::LogFormat::json) == static_cast<int>(log::Format::json));
  log::configure(static_cast<log::Level>(settings.level),
                 static_cast<log::Format>(settings.format));
}

/// The service may not read the files that systemd copied, so it cannot tell if they have changed.
std::string note_on_credentials(const config::Settings& settings) {
  if (settings.credentials.empty()) return "";
  return fmt::format(
      "; credentials are as they were at the start ({}), and a changed one needs a restart",
      fmt::join(settings.credentials, ", "));
}

/// The main thread. It relays nothing itself, so nothing that it does delays a datagram.
class Service final : private AdminTarget {
 public:
  explicit Service(config::Settings settings) : settings_(std::move(settings)) {
    // First, so that a signal during start-up waits for the loop.
    catch_signal(SIGTERM, [this] { finish("SIGTERM"); });
    catch_signal(SIGINT, [this] { finish("SIGINT"); });
    catch_signal(SIGHUP, [this] { reload({}); });
    catch_signal(SIGUSR1, [this] { drain(settings_.drain_timeout); });
    http_ = open_http(settings_);
    admin_ = open_admin(settings_.admin);
    relay_ = make_relay_with_sessions(settings_, registry_);
    triggers_.push_back(Trigger::every(loop_.get(), kServiceTick, [this] { tick(); }));
  }

  void run() {
    note_settings_loaded();
    relay_->start();
    log::info("snaprelay {} is ready with {}: {}", SNAPRELAY_VERSION,
              counted(relay_->worker_count(), "worker"), status_line());
    if (http_) log::info("metrics at http://{}/metrics", settings_.metrics_listen->text());
    if (admin_) log::info("admin socket at {}", admin_->socket.path());
    supervisor::notify("READY=1\nSTATUS=" + status_line());
    uv_run(loop_.get(), UV_RUN_DEFAULT);
    supervisor::notify("STOPPING=1\nSTATUS=");
    if (drained_ || !supervisor::present()) return relay_->stop();
    stop_and_leave_sessions(std::move(relay_));
  }

 private:
  using Respond = RequestServer::Respond;

  struct Admin {
    AdminSocket socket;
    RequestServer server;

    Admin(uv_loop_t* loop, const config::Admin& settings, RequestServer::Protocol protocol)
        : socket(settings), server(loop, socket.take_listener(), std::move(protocol)) {}
  };

  void catch_signal(int signal, Trigger::Action action) {
    triggers_.push_back(Trigger::on_signal(loop_.get(), signal, std::move(action)));
  }

  void finish(std::string_view cause) {
    log::info("stopping: {}", cause);
    uv_stop(loop_.get());
  }

  bool workers_alive() const {
    const std::vector<Instant> beats = relay_->heartbeat();
    const Instant stale = std::chrono::steady_clock::now() - kWorkerStallLimit;
    return std::all_of(beats.begin(), beats.end(), [&](Instant beat) { return beat > stale; });
  }

  std::string status_line() const {
    const std::vector<relay::RouteInfo> routes = relay_->route_info();
    std::string line =
        counted(relay_->session_count(), "session") + " on " + counted(routes.size(), "route");
    const auto note = [&](std::string_view what, auto applies) {
      const auto count = static_cast<size_t>(std::count_if(routes.begin(), routes.end(), applies));
      if (count > kMostRoutesNamed) {
        line += fmt::format("; {} {} routes", what, count);
        return;
      }
      for (const relay::RouteInfo& route : routes) {
        if (applies(route)) line += fmt::format("; {} {}", what, route.name);
      }
    };
    note("impairing", [](const relay::RouteInfo& route) { return route.impairment.active(); });
    note("draining", [](const relay::RouteInfo& route) { return route.draining; });
    note("a name does not resolve on",
         [](const relay::RouteInfo& route) { return !route.unresolved.empty(); });
    if (drain_deadline_) line += "; draining";
    if (registry_.service.last_reload_successful.value() == 0) line += "; the last reload failed";
    return line;
  }

  void tick() {
    const bool alive = workers_alive();
    if (!alive && were_alive_) log::error("a worker has stalled");
    were_alive_ = alive;
    if (alive) relay_->housekeep();
    if (supervisor::present()) {
      supervisor::notify((alive ? "WATCHDOG=1\nSTATUS=" : "STATUS=") + status_line());
    }
    if (!drain_deadline_) return;
    const size_t sessions = relay_->session_count();
    drained_ = sessions == 0 || std::chrono::steady_clock::now() >= *drain_deadline_;
    if (!drained_) return;
    finish(sessions == 0 ? "drained"
                         : "the drain's deadline has passed with " + counted(sessions, "session"));
  }

  std::string drain(std::optional<Duration> timeout) override {
    std::string message = "taking new sessions";
    drain_deadline_.reset();
    if (timeout) {
      drain_deadline_ = std::chrono::steady_clock::now() + *timeout;
      message =
          fmt::format("draining {}, for at most {}", counted(relay_->session_count(), "session"),
                      config::format_duration(*timeout));
    }
    relay_->set_draining(timeout.has_value());
    registry_.service.draining.set(timeout.has_value());
    log::info("{}", message);
    return message;
  }

  std::unique_ptr<RequestServer> open_http(const config::Settings& settings) {
    if (!settings.metrics_listen) return nullptr;
    const auto serve = [this](std::string_view request, const Respond& respond) {
      respond(http_respond(request, [this](std::string_view path) { return page(path); }));
    };
    return std::make_unique<RequestServer>(
        loop_.get(), listen_http(*settings.metrics_listen),
        RequestServer::Protocol{http_request_complete, serve, {}, kHttpTimeout});
  }

  HttpPage page(std::string_view path) {
    if (path == "/metrics") {
      registry_.service.log_lines_dropped.set(log::dropped_lines());
      return {200, registry_.render()};
    }
    if (path != "/healthz" && path != "/readyz") {
      return {404, "snaprelay serves /metrics, /healthz and /readyz\n"};
    }
    if (!workers_alive()) return {503, "a worker has stalled\n"};
    if (path == "/readyz" && drain_deadline_) return {503, "draining\n"};
    return {200, "ok\n"};
  }

  std::unique_ptr<Admin> open_admin(const config::Admin& settings) {
    if (!settings.enabled) return nullptr;
    const auto complete = [](std::string_view bytes) { return bytes.find('\n') != bytes.npos; };
    const auto serve = [this](std::string_view line, const Respond& respond) {
      administer(*this, line, respond);
    };
    try {
      return std::make_unique<Admin>(
          loop_.get(), settings,
          RequestServer::Protocol{complete, serve, peer_may_administer, kAdminTimeout});
    } catch (const std::exception& error) {
      // Nobody asked for the default socket, so its absence is no reason to turn players away.
      if (!settings.socket.empty()) throw;
      log::warning("{}; set admin.socket for top, why and the other commands", error.what());
      return nullptr;
    }
  }

  relay::Relay& relay() override { return *relay_; }
  const config::Settings& settings() const override { return settings_; }
  ServiceStatus status() const override {
    return {config_path_, relay_->worker_count(), drain_deadline_.has_value(),
            relay_->route_info()};
  }

  /// One that comes during another waits for the next, since the file may have changed between.
  void reload(const Respond& respond) override {
    reload_wanted_ = true;
    if (respond && reload_waiters_.size() < RequestServer::kMaxConnections) {
      reload_waiters_.push_back(respond);
    }
    if (loader_) return;
    reload_wanted_ = false;
    registry_.service.reloads.add();
    const std::vector<Respond> waiters = std::exchange(reload_waiters_, {});
    const auto loaded = [this, waiters](std::future<config::Settings> result) {
      loader_.reset();
      try {
        apply(result.get(), waiters);
      } catch (const std::exception& error) {
        refuse_reload(error, waiters);
      }
      if (reload_wanted_) reload({});
    };
    try {
      if (settings_.path.empty()) throw std::runtime_error("this relay was started without a file");
      loader_ = std::make_unique<SettingsLoader>(loop_.get(), settings_.path, loaded);
    } catch (const std::exception& error) {
      refuse_reload(error, waiters);
    }
  }

  /// Changes nothing if it throws.
  void apply(config::Settings settings, const std::vector<Respond>& waiters) {
    const bool admin_moves = settings.admin.enabled != settings_.admin.enabled ||
                             settings.admin.socket != settings_.admin.socket;
    std::unique_ptr<Admin> admin = admin_moves ? open_admin(settings.admin) : nullptr;
    const bool http_moves = settings.metrics_listen != settings_.metrics_listen;
    try {
      if (http_moves) {
        http_.reset();  // It may hold the same port on another address.
        http_ = open_http(settings);
      }
      relay_->reload(settings);
    } catch (...) {
      if (http_moves) {
        http_.reset();
        http_ = open_http(settings_);
      }
      throw;
    }
    settings_ = std::move(settings);
    apply_log_settings(settings_.log);
    note_settings_loaded();
    const std::string message = fmt::format("reloaded {}: {}{}", settings_.path, status_line(),
                                            note_on_credentials(settings_));
    log::info("{}", message);
    for (const Respond& respond : waiters) respond(admin_success(message));
    if (admin_moves) admin_ = std::move(admin);
  }

  void refuse_reload(const std::exception& error, const std::vector<Respond>& waiters) {
    registry_.service.reload_failures.add();
    registry_.service.last_reload_successful.set(0);
    log::error("reload failed, and nothing has changed: {}", error.what());
    for (const Respond& respond : waiters) respond(admin_failure(error.what()));
  }

  void note_settings_loaded() {
    registry_.service.last_reload_successful.set(1);
    registry_.service.last_reload_success_timestamp_seconds.set(std::time(nullptr));
  }

  config::Settings settings_;
  const std::string config_path_ =
      settings_.path.empty() ? "" : std::filesystem::absolute(settings_.path).string();
  ControlLoop loop_;
  std::vector<Trigger> triggers_;
  metrics::Registry registry_;
  std::unique_ptr<relay::Relay> relay_;
  std::unique_ptr<RequestServer> http_;
  std::unique_ptr<Admin> admin_;
  std::unique_ptr<SettingsLoader> loader_;
  bool reload_wanted_ = false;
  std::vector<Respond> reload_waiters_;
  std::optional<Instant> drain_deadline_;
  bool drained_ = false;
  bool were_alive_ = true;
};

}  // namespace

void serve(config::Settings settings) {
  std::signal(SIGPIPE, SIG_IGN);
  apply_log_settings(settings.log);
  Service(std::move(settings)).run();
}

}  // namespace snaprelay::service
