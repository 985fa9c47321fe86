#include "config/load.hpp"

#include <sys/un.h>

#include <filesystem>

#include "config/input/units.hpp"
#include "config/sections.hpp"

namespace snaprelay::config {
namespace {

constexpr int64_t kConfigVersion = 1;
constexpr size_t kMaxRoutes = 4096;
constexpr Duration kMaxDrainTimeout = std::chrono::hours(7 * 24);

yaml::Map top_level_keys(const yaml::Node& root) {
  if (root.is_empty())
    root.fail("the file is empty; for a relay with no routes yet, write \"routes: []\"");
  check_version(root);
  return root.map(kTopLevelKeys, {{kRouteKeys, "in a route, under \"routes\""},
                                  {{"listen"}, "in a route, or indented under \"metrics\""},
                                  {{"level", "format"}, "indented under \"log\""},
                                  {{"socket"}, "indented under \"admin\""}});
}

Log read_log(const yaml::Node& node) {
  const yaml::Map keys = node.map({"level", "format"});
  Log log;
  if (const auto level = keys.find("level")) {
    log.level =
        level->is("warn") ? LogLevel::warning
        : level->is("trace")
            ? LogLevel::debug
            : static_cast<LogLevel>(level->choice({"debug", "info", "warning", "error", "off"}));
  }
  if (const auto format = keys.find("format")) {
    log.format = static_cast<LogFormat>(format->choice({"auto", "text", "journal", "json"}));
  }
  return log;
}

std::optional<HostPort> read_metrics(const yaml::Node& node) {
  if (node.is("off")) return std::nullopt;
  node.forbid_value_without("listen");
  const std::optional<yaml::Node> listen = node.map({"listen"}).find("listen");
  if (!listen || listen->is("off")) return std::nullopt;
  return read_address(*listen);
}

Admin read_admin(const yaml::Map& top, const LoadContext& loading) {
  const std::optional<yaml::Node> node = top.find("admin");
  if (!node) return {};
  if (node->is("off")) return {.enabled = false};
  node->forbid_value_without("socket");
  const std::optional<yaml::Node> socket = node->map({"socket"}).find("socket");
  if (!socket) return {};
  if (socket->is("off")) return {.enabled = false};
  const std::string path = std::filesystem::absolute(loading.locate(*socket));
  constexpr size_t kLimitBytes = sizeof(sockaddr_un::sun_path) - 1;
  if (path.size() > kLimitBytes) {
    socket->reject("the full path has " + std::to_string(path.size()) +
                   " bytes, and a socket's may have " + std::to_string(kLimitBytes));
  }
  return {.socket = path, .position = socket->position()};
}

history::Limits read_history(const yaml::Node& node) {
  history::Limits limits;
  if (node.is("off")) return {.keep = {}};
  node.forbid_value_without("keep");
  const yaml::Map keys = node.map({"keep", "memory"});
  if (const auto keep = keys.find("keep")) limits.keep = keep->duration({}, std::chrono::hours(24));
  if (const auto memory = keys.find("memory"))
    limits.memory_bytes = memory->bytes(1 << 20, uint64_t{16} << 30);
  return limits;
}

unsigned read_workers(const yaml::Node& node) {
  if (node.is("auto")) return 0;
  if (node.text().find_first_of("0123456789") == std::string::npos) {
    node.reject(quote(node.text()) + " is neither auto nor a number");
  }
  return static_cast<unsigned>(node.integer(1, kMaxWorkers));
}

}  // namespace

void check_version(const yaml::Node& root) {
  for (const yaml::Entry& entry : root.entries()) {
    if (entry.key.text() != "version") continue;
    if (entry.value.integer(1, INT32_MAX) > kConfigVersion) {
      entry.value.reject("this snaprelay reads only version " + std::to_string(kConfigVersion));
    }
  }
}

void read_routes(const yaml::Node& list, LoadContext& loading, std::vector<Route>& routes) {
  if (list.is_empty()) return;
  for (const yaml::Node& route : list.list()) {
    if (routes.size() == kMaxRoutes) {
      route.reject("the limit is " + std::to_string(kMaxRoutes) + " routes");
    }
    routes.push_back(read_route(route, loading));
  }
}

std::string LoadContext::read(const yaml::Node& name, const std::string& file,
                              size_t limit_bytes) const {
  try {
    return machine.read(file, limit_bytes);
  } catch (const Error& error) {
    name.reject(error.what());
  }
}

std::string LoadContext::locate(const yaml::Node& name) const {
  if (name.text().empty()) name.reject("the path is empty");
  return std::filesystem::path(path).parent_path() / name.text();
}

Settings read_settings(const yaml::Node& root, LoadContext loading) {
  const yaml::Map keys = top_level_keys(root);
  Settings settings{.path = loading.path, .admin = read_admin(keys, loading)};
  if (const auto log = keys.find("log")) settings.log = read_log(*log);
  if (const auto metrics = keys.find("metrics")) settings.metrics_listen = read_metrics(*metrics);
  if (const auto workers = keys.find("workers")) settings.workers = read_workers(*workers);
  if (const auto history = keys.find("history")) settings.history = read_history(*history);
  if (const auto timeout = keys.find("drain_timeout")) {
    settings.drain_timeout = timeout->duration({}, kMaxDrainTimeout);
  }

  if (const auto routes = keys.find("routes")) read_routes(*routes, loading, settings.routes);
  if (const auto include = keys.find("include")) {
    read_included_routes(*include, loading, settings.routes);
  }
  settings.credentials = std::move(loading.credentials);

  // Last, so that a slow name server does not hold up the report of a typo.
  resolve_addresses(settings, loading.machine);
  check_topology(settings.routes);
  return settings;
}

Settings parse_settings(std::string_view text, const std::string& path, const Machine& machine) {
  return read_settings(yaml::parse(text, path), {machine, path});
}

Settings load_settings(const std::string& path, Unresolved unresolved) {
  return parse_settings(read_file(path, yaml::kMaxFileBytes), path, {.unresolved = unresolved});
}

Admin load_admin(const std::string& path) {
  const Machine machine;
  return read_admin(top_level_keys(yaml::load(path)), {machine, path});
}

}  // namespace snaprelay::config
