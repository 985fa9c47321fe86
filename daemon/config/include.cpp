#include <filesystem>
#include <utility>

#include "config/sections.hpp"

namespace snaprelay::config {
namespace {

constexpr std::string_view kWildcards = "*?[";

/// The config's folder is a name, whatever characters it has.
std::string escape_wildcards(std::string_view path) {
  std::string escaped;
  for (const char c : path) {
    if (c == '\\' || kWildcards.find(c) != kWildcards.npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::vector<std::string> files_named_by(const yaml::Node& pattern, const LoadContext& loading) {
  if (pattern.text().find_first_of(kWildcards) == std::string::npos)
    return {loading.locate(pattern)};
  const std::string folder = std::filesystem::path(loading.path).parent_path();
  try {
    return loading.machine.glob(std::filesystem::path(escape_wildcards(folder)) / pattern.text());
  } catch (const Error& error) {
    pattern.reject(error.what());
  }
}

void read_included_file(const std::string& path, const yaml::Node& pattern, LoadContext& loading,
                        std::vector<Route>& routes) {
  std::string text;
  try {
    text = loading.read(pattern, path, yaml::kMaxFileBytes);
  } catch (const Error&) {
    // A match may have ended, and its file gone, since the folder was listed.
    std::error_code unknown;
    const bool listed = pattern.text().find_first_of(kWildcards) != std::string::npos;
    if (listed && !std::filesystem::exists(path, unknown) && !unknown) return;
    throw;
  }
  const yaml::Node root = yaml::parse(text, path);
  check_version(root);
  const yaml::Map keys =
      root.map({"routes", "version"},
               {{kTopLevelKeys, "in the main file"}, {kRouteKeys, "in a route, under \"routes\""}});
  const std::string main_file = std::exchange(loading.path, path);
  if (const auto list = keys.find("routes")) read_routes(*list, loading, routes);
  loading.path = main_file;
}

}  // namespace

void read_included_routes(const yaml::Node& patterns, LoadContext& loading,
                          std::vector<Route>& routes) {
  std::set<std::filesystem::path> seen = {std::filesystem::path(loading.path).lexically_normal()};
  for (const yaml::Node& pattern : patterns.one_or_list()) {
    for (const std::string& path : files_named_by(pattern, loading)) {
      if (!seen.insert(std::filesystem::path(path).lexically_normal()).second) continue;
      read_included_file(path, pattern, loading, routes);
    }
  }
}

}  // namespace snaprelay::config
