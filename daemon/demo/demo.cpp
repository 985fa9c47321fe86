#include "demo/demo.hpp"

#include <sys/ioctl.h>

#include <algorithm>
#include <csignal>
#include <iostream>
#include <numeric>

#include "demo/report.hpp"
#include "demo/simulation.hpp"
#include "log/log.hpp"
#include "metrics/registry.hpp"
#include "net/socket.hpp"
#include "relay/relay.hpp"
#include "service/http.hpp"
#include "service/request_server.hpp"

namespace snaprelay::demo {
namespace {

constexpr uint16_t kUsualMetricsPort = 9777;
constexpr Duration kRedrawInterval = std::chrono::milliseconds(250);
/// Where the summary cannot be redrawn, it is repeated.
constexpr Duration kRepeatInterval = std::chrono::seconds(5);
constexpr Duration kStartPatience = std::chrono::seconds(30);

config::HostPort on_loopback(uint32_t port) {
  return {{"127.0.0.1", static_cast<uint16_t>(port)}, {"demo"}, {Ip::loopback_v4()}};
}

config::Settings one_route(config::Mode mode, const Address& upstream) {
  return {.workers = 1,
          .routes = {{.name = mode == config::Mode::encode ? "pong" : "pong-player",
                      .mode = mode,
                      .listen = on_loopback(0),
                      .upstreams = {on_loopback(upstream.port)}}}};
}

config::Settings beside_server(const Options& options, const Address& server) {
  config::Settings settings = one_route(config::Mode::encode, server);
  std::string fault;
  settings.routes[0].link.profile = codec::Profile::from_schema(*pong_schema(), fault);
  settings.routes[0].link.repair = options.repair;
  const impair::Conditions network = jittery_network(options.loss);
  settings.routes[0].impairment.settings = {.seed = options.seed,
                                            .steps = {{{}, network, network}}};
  return settings;
}

config::Settings beside_player(const Address& encode_route) {
  config::Settings settings = one_route(config::Mode::decode, encode_route);
  settings.routes[0].dejitter.kind = config::Dejitter::Kind::automatic;
  return settings;
}

net::Descriptor listen_for_scrapes(const Options& options) {
  if (options.metrics) return service::listen_http(*options.metrics);
  try {
    return service::listen_http(on_loopback(kUsualMetricsPort));
  } catch (const config::Error&) {
    return service::listen_http(on_loopback(0));
  }
}

/// Shows the summary: in place on a terminal that has room for it, else now and then.
class Screen {
 public:
  void show(const Results& results, bool last) {
    const std::string text = summary_text(results);
    const auto lines = std::count(text.begin(), text.end(), '\n');
    winsize size{};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col >= 80 && size.ws_row > lines) {
      if (drawn_) std::cout << "\r\x1b[" << lines << "A\x1b[J";
      std::cout << text << std::flush;
      drawn_ = true;
    } else if (last || results.played >= repeat_at_) {
      std::cout << text << std::endl;
      repeat_at_ = results.played + kRepeatInterval;
      drawn_ = false;
    }
  }

 private:
  bool drawn_ = false;
  Duration repeat_at_ = std::chrono::seconds(2);
};

uint64_t count_resends(const relay::Relay& relay) {
  uint64_t count = 0;
  for (const relay::SessionInfo& session : relay.session_info()) {
    count = std::accumulate(session.stats.resends.begin(), session.stats.resends.end(), count);
  }
  return count;
}

service::RequestServer::Protocol metrics_site(const metrics::Registry& registry) {
  const auto page = [&registry](std::string_view path) -> service::HttpPage {
    if (path == "/metrics") return {200, registry.render()};
    if (path == "/healthz") return {200, "ok\n"};
    return {404, "snaprelay demo serves /metrics and /healthz\n"};
  };
  return {.complete = service::http_request_complete,
          .serve = [page](std::string_view request,
                          const auto& respond) { respond(service::http_respond(request, page)); },
          .timeout = std::chrono::seconds(10)};
}

}  // namespace

Results run(const Options& options) {
  log::configure(log::Level::error, log::Format::text);
  // A scraper may hang up at any time. A reader of the summary who does ends the run below.
  std::signal(SIGPIPE, SIG_IGN);
  service::ControlLoop loop;
  const auto stop = [&] { uv_stop(loop.get()); };
  const auto interrupt = service::Trigger::on_signal(loop.get(), SIGINT, stop);
  const auto terminate = service::Trigger::on_signal(loop.get(), SIGTERM, stop);

  metrics::Registry registry;
  net::Descriptor scrapes = listen_for_scrapes(options);
  const Address metrics_address = net::local_address(scrapes.get());
  const service::RequestServer http(loop.get(), std::move(scrapes), metrics_site(registry));

  Match match(options.frames_per_second, options.length, options.replay_length);
  relay::Relay encoder(beside_server(options, match.server_address()), registry);
  const Address encode_route = encoder.route_info().at(0).listen;
  relay::Relay decoder(beside_player(encode_route), registry);
  encoder.start();
  decoder.start();
  match.start(encode_route, decoder.route_info().at(0).listen);
  std::cerr << fmt::format(
      "Pong at 60 Hz over 5-26 ms of transit with {:g}% loss. Ctrl-C stops it.\n"
      "encode route at {}, metrics at http://{}/metrics\n\n",
      100 * options.loss, encode_route.text(), metrics_address.text());

  const auto gather = [&](bool with_pictures) {
    Results results = match.results(with_pictures);
    results.resends += count_resends(encoder) + count_resends(decoder);
    return results;
  };
  Screen screen;
  bool never_started = false;
  const Instant give_up_at = std::chrono::steady_clock::now() + kStartPatience;
  const auto redraw = service::Trigger::every(loop.get(), kRedrawInterval, [&] {
    const Results results = gather(false);
    never_started = results.frames == 0 && std::chrono::steady_clock::now() > give_up_at;
    if (match.over() || never_started || !std::cout) return stop();
    if (options.live) screen.show(results, false);
  });
  uv_run(loop.get(), UV_RUN_DEFAULT);
  if (never_started) throw std::runtime_error("no snapshot came through the routes in 30 s");
  Results results = gather(true);
  if (options.live) screen.show(results, true);
  return results;
}

}  // namespace snaprelay::demo
