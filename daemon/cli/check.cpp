#include <iostream>

#include "cli/commands.hpp"
#include "config/load.hpp"
#include "schema/versions.hpp"

namespace snaprelay::cli {
namespace {

void print_checked_route(const config::Route& route) {
  std::cout << "  " << route.name << ": " << name(route.mode) << " " << route.listen.text()
            << " ->";
  for (const config::HostPort& upstream : route.upstreams) std::cout << " " << upstream.text();
  if (route.tokens) {
    std::cout << " what " << route.tokens->algorithm << " tokens name in";
    for (const Cidr& network : route.tokens->upstreams) std::cout << " " << network.text();
  }
  if (const auto& profile = route.link.profile) {
    std::cout << (profile->schema() != nullptr ? ", with a schema" : ", with a profile");
  }
  if (route.link.server_key || !route.secret_keys.empty()) std::cout << ", encrypted";
  if (route.plain_clients) {
    std::cout << ", with plain clients"
              << (route.secret_keys.empty() ? "" : ", who are not encrypted");
  }
  if (route.impairment.active()) std::cout << ", IMPAIRED (" << describe(route.impairment) << ")";
  std::cout << '\n';
  if (!route.link.profile || route.link.profile->schema() == nullptr) return;
  for (const std::string& loss : schema::version_1_losses(*route.link.profile->schema())) {
    std::cout << "    for version 1 clients: " << loss << '\n';
  }
}

int check_config(const Arguments& arguments) {
  if (arguments.has("config") == arguments.has("file")) {
    throw std::runtime_error("name one config file: snaprelay check -c FILE");
  }
  const config::Settings settings =
      config::load_settings(arguments.text("config", arguments.text("file")));
  if (arguments.has("quiet")) return 0;
  const size_t count = settings.routes.size();
  std::cout << "OK, " << count << (count == 1 ? " route\n" : " routes\n");
  for (const config::Route& route : settings.routes) print_checked_route(route);
  return 0;
}

}  // namespace

Command check_command() {
  return {
      .name = "check",
      .summary = "Check a config file, with the schemas, profiles, keys and hosts that it names",
      .options = {{"-c,--config", "FILE", "The config file"},
                  {"file", "FILE", "The same as -c FILE"},
                  {"-q,--quiet", "", "Print nothing unless the file is wrong"}},
      .footer =
          "Exits 0, or 1 with FILE:LINE:COLUMN and the cause. It opens no port, so it can "
          "run beside the relay.",
      .run = check_config};
}

}  // namespace snaprelay::cli
