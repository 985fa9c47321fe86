#include <gmock/gmock.h>

#include "config/keys.hpp"
#include "config/loading.hpp"

namespace snaprelay::config {
namespace {

using namespace std::chrono_literals;

TEST(Load, ReadsEveryTopLevelKey) {
  const Settings settings = loaded(
      "version: 1\nmetrics: {listen: '[::1]:9777'}\nlog: {level: Warning, format: JSON}\n"
      "admin: {socket: /run/a.sock}\nworkers: 3\ndrain_timeout: 1m30s\n" +
      with_route(""));
  EXPECT_EQ(settings.metrics_listen.value_or(HostPort{}).text(), "[::1]:9777");
  EXPECT_EQ(settings.log.level, LogLevel::warning);
  EXPECT_EQ(settings.log.format, LogFormat::json);
  EXPECT_EQ(settings.admin.socket, "/run/a.sock");
  EXPECT_EQ(settings.workers, 3U);
  EXPECT_EQ(settings.drain_timeout, 90s);
}

TEST(Load, ReadsEveryKeyOfARoute) {
  const Route route = loaded(R"(routes:
  - {name: a, mode: DECODE, listen: "127.0.0.1:1", upstream: [Game.Example:2, "192.0.2.8:3"],
     upstream_source: 192.0.2.128/25, resolve_interval: off, late: Drop, mtu: 1400,
     tail_resend: no, dejitter: 30 ms, idle_timeout: 2min, max_sessions: 7,
     max_sessions_per_address: 2, max_new_sessions_per_second: 3, max_packets_per_second: 4,
     max_decode_bytes_per_second: 1MB, reference_limit: 64KiB, fragment_limit: 1 MiB,
     delay_queue: 8k, socket_buffer: 65536, allow: [10.0.0.0/8], deny: 10.1.0.0/16,
     send_proxy_protocol: true, accept_proxy_protocol: "::1"})")
                          .routes.at(0);
  EXPECT_EQ(route.mode, Mode::decode);
  EXPECT_EQ(route.upstreams.at(0).ips.at(0).text(), "192.0.2.7");
  EXPECT_EQ(route.upstreams.at(1).port, 3);
  EXPECT_EQ(route.upstream_source, Cidr::parse("192.0.2.128/25"));
  EXPECT_EQ(route.resolve_interval, 0s);
  EXPECT_EQ(route.link.late, link::Late::drop);
  EXPECT_FALSE(route.link.tail_resend);
  EXPECT_EQ(route.dejitter, (Dejitter{Dejitter::Kind::fixed, 30ms}));
  EXPECT_EQ(route.idle_timeout, 120s);
  EXPECT_EQ((std::vector{route.link.mtu, route.max_sessions, route.max_sessions_per_address,
                         route.max_new_sessions_per_second, route.max_packets_per_second,
                         route.link.decode_bytes_per_second, route.link.reference_limit_bytes,
                         route.link.fragment_limit_bytes, route.delay_queue_bytes,
                         route.socket_buffer_bytes}),
            (std::vector<size_t>{1400, 7, 2, 3, 4, 1'000'000, 65536, 1 << 20, 8192, 65536}));
  EXPECT_TRUE(route.admits(Cidr::parse("10.2.0.1").network));
  EXPECT_FALSE(route.admits(Cidr::parse("10.1.0.1").network));
  EXPECT_FALSE(route.admits(Cidr::parse("11.0.0.1").network));
  EXPECT_EQ(route.send_proxy_protocol, ProxyHeaders::every);
  EXPECT_EQ(route.accept_proxy_protocol.at(0).text(), "::1/128");
}

TEST(Load, RepairIsOffUnlessAnEncodeRouteAsksForIt) {
  const auto repair_of = [](const std::string& keys) {
    return loaded("routes: [{name: a, listen: ':1', upstream: '192.0.2.1:1', " + keys + "}]")
        .routes.at(0)
        .link.repair;
  };
  EXPECT_EQ(repair_of("mode: encode"), link::Repair::off);
  EXPECT_EQ(repair_of("mode: encode, repair: Auto"), link::Repair::automatic);
  EXPECT_EQ(repair_of("mode: encode, repair: false"), link::Repair::off);
  EXPECT_EQ(repair_of("mode: forward, repair: off"), link::Repair::off);
  EXPECT_THAT([&] { repair_of("mode: decode, repair: auto"); },
              ::testing::ThrowsMessage<Error>(::testing::HasSubstr("is for encode routes")));
  EXPECT_THAT([&] { repair_of("mode: encode, repair: on"); },
              ::testing::ThrowsMessage<Error>(::testing::HasSubstr("auto")));
}

TEST(Load, RoutesShareSettingsThroughAnchors) {
  const Settings settings = loaded(
      "routes:\n- &a {name: a, mode: encode, listen: ':1', upstream: '192.0.2.1:1', mtu: 900}\n"
      "- {<<: *a, name: b, listen: ':2'}");
  EXPECT_EQ(settings.routes.at(1).name, "b");
  EXPECT_EQ(settings.routes.at(1).link.mtu, 900U);
}

TEST(Errors, NameTheNearestKey) {
  EXPECT_EQ(complaint_of([] { loaded(with_route("impair: {to_client: {jiter: 1ms}}")); }),
            "etc/relay.yaml:6:26: unknown key \"jiter\" in routes[0].impair.to_client; "
            "did you mean \"jitter\"?");
  EXPECT_TRUE(refused("rotues: []", "1:1", "did you mean \"routes\""));
  EXPECT_TRUE(refused(with_route("idle-timeout: 1s"), "6:5", "mean \"idle_timeout\""));
  EXPECT_TRUE(refused(with_route("timeout: 1s"), "6:5", "mean \"idle_timeout\""));
  EXPECT_TRUE(refused(with_route("MTU: 1000"), "6:5", "mean \"mtu\""));
  EXPECT_TRUE(refused(with_route("", "foward"), "3:11", "mean \"forward\""));
  EXPECT_TRUE(refused(with_route("late: never"), "6:11", "expected deliver or drop"));
}

TEST(Errors, SayWhereAMisplacedKeyBelongs) {
  EXPECT_TRUE(refused(with_route("delay: 20ms"), "6:5", "indented under \"impair\""));
  EXPECT_TRUE(refused(with_route("workers: 2"), "6:5", "at the top level"));
  EXPECT_TRUE(refused("metrics:\nlisten: :9777\n", "2:1", "indented under \"metrics\""));
  EXPECT_TRUE(refused("mtu: 1200\n", "1:1", "in a route"));
}

TEST(Errors, ShowTheFormThatWasMeant) {
  EXPECT_TRUE(refused("metrics: 127.0.0.1:9777\n", "1:10", "{listen: \"127.0.0.1:9777\"}"));
  EXPECT_TRUE(refused("metrics:\n  listen:127.0.0.1:9777\n", "2:3", "space after the colon"));
  EXPECT_TRUE(refused(with_route("impair: wifi"), "6:13", "{preset: \"wifi\"}"));
  EXPECT_TRUE(refused(with_route("allow: 10.0.0.1, 10.0.0.2"), "6:12", "a list in [ ]"));
  EXPECT_TRUE(refused(with_route("impair: {latency: 5ms}"), "6:14", "mean \"delay\""));
  EXPECT_TRUE(refused(with_route("secret_key: a.key"), "6:5", "mean \"secret_key_file\""));
}

TEST(Errors, PointAtTheValue) {
  EXPECT_TRUE(refused(with_route("idle_timeout: 60"), "6:19", "write 60ms or 60s"));
  EXPECT_TRUE(refused(with_route("idle_timeout:"), "6:5", "found nothing"));
  EXPECT_TRUE(refused(with_route("impair: {loss: 0.02}"), "6:20", "write 2% or 0.02%"));
  EXPECT_TRUE(refused(with_route("impair: {queue: 100}"), "6:21", "write 100B or 100KiB"));
  EXPECT_TRUE(refused(with_route("mtu: 10"), "6:10", "is not between"));
  EXPECT_TRUE(refused(with_route("mtu: automatic"), "6:10", "is not auto or a number"));
  EXPECT_EQ(loaded(with_route("mtu: Auto", "forward")).routes.at(0).link.mtu, link::kAutoMtu);
  EXPECT_EQ(loaded(with_route("late: drop")).routes.at(0).link.mtu, link::kAutoMtu);
  EXPECT_TRUE(refused(with_route("max_sessions: [1]"), "6:19", "found a list"));
  EXPECT_TRUE(refused(with_route("deny: [10.0.0.0/8, 10.0.0.1/8]"), "6:24", "write 10.0.0.0/8"));
  EXPECT_TRUE(refused("version: 2\nnovelty: 1", "1:10", "only version 1"));
}

TEST(Errors, RefuseMissingRepeatedAndMisplacedKeys) {
  EXPECT_TRUE(refused("", "1:1", "empty"));
  EXPECT_TRUE(refused("routes:\n  - name: a\n", "2:5", "missing key \"mode\""));
  EXPECT_TRUE(
      refused(with_route("mode: decode"), "6:5", "repeated key \"mode\"; it is also on line 3"));
  EXPECT_TRUE(refused(with_route("schema: a.yaml", "decode"), "6:5", "is for encode routes"));
  EXPECT_TRUE(refused(with_route("mtu: 900", "forward"), "6:5", "coded link"));
  EXPECT_TRUE(refused(with_route("dejitter: auto"), "6:5", "is for decode routes"));
  EXPECT_NO_THROW(loaded(with_route("dejitter: off\n    mtu: 1200", "forward")));
}

std::string hop(const std::string& name, const std::string& listen, const std::string& upstream) {
  return "\n- {name: " + name + ", mode: forward, listen: '" + listen + "', upstream: '" +
         upstream + "'}";
}

TEST(Topology, RefusesARouteThatLoopsIntoItself) {
  EXPECT_TRUE(refused("routes:" + hop("a", "127.0.0.1:1", "127.0.0.1:1"), "2:61", "a -> a"));
  EXPECT_TRUE(refused("routes:" + hop("a", "0.0.0.0:1", "127.9.9.9:1"), "", "a -> a"));
  EXPECT_TRUE(refused("routes:" + hop("a", "[::]:1", "self.example:1"), "", "a -> a"));
  EXPECT_TRUE(refused("routes:" + hop("a", "127.0.0.1:1", "[::ffff:127.0.0.1]:1"), "", "a -> a"));
  EXPECT_TRUE(refused("routes:" + hop("a", ":1", "127.0.0.1:2") + hop("b", ":2", "127.0.0.1:1"), "",
                      "a -> b -> a"));
}

TEST(Topology, AllowsChainsAndTheSamePortElsewhere) {
  EXPECT_NO_THROW(
      loaded("routes:" + hop("a", ":1", "127.0.0.1:2") + hop("b", ":2", "game.example:1")));
  EXPECT_NO_THROW(loaded("routes:" + hop("a", "127.0.0.1:1", "127.0.0.2:1")));
  EXPECT_NO_THROW(loaded("routes:" + hop("a", "0.0.0.0:1", "[::1]:1")));
}

TEST(Topology, RefusesClashesAndUnreachableUpstreams) {
  const std::string first = "routes:" + hop("a", "[::]:1", "game.example:9");
  EXPECT_TRUE(refused(first + hop("A", ":2", "game.example:9"), "3:10", "duplicate route name"));
  EXPECT_TRUE(
      refused(first + hop("b", "127.0.0.1:1", "game.example:9"), "3:36", "used by route \"a\""));
  EXPECT_TRUE(refused(first + hop("b", ":2", "gone.example:9"), "3:52", "cannot resolve"));
  EXPECT_TRUE(refused(with_route("upstream_source: fd00::/64"), "6:22", "both be IPv4"));
}

TEST(NamedFiles, AreRelativeToTheConfigAndBlameTheLineThatNamesThem) {
  EXPECT_TRUE(refused(with_route("schema: s/a.yaml"), "6:13", "etc/s/a.yaml: no such file"));
  EXPECT_TRUE(refused(with_route("profile: /p"), "6:14", "not a profile", {{"/p", "junk"}}));
  const std::string schema = read_file(SNAPRELAY_SOURCE_DIR "/config/schemas/cubes.yaml", 1 << 20);
  const auto profile =
      loaded(with_route("schema: a.yaml"), {{"etc/a.yaml", schema}}).routes[0].link.profile;
  ASSERT_NE(profile->schema(), nullptr);
  const std::string bytes(profile->bytes().begin(), profile->bytes().end());
  EXPECT_EQ(loaded(with_route("profile: /p"), {{"/p", bytes}}).routes[0].link.profile->hash(),
            profile->hash());
}

TEST(Keys, ASecretAndAPublicKeyCannotBeMixedUp) {
  const link::Key old_key{1};
  const link::Key new_key{0xab, 0xcd};
  const Files files = {{"/old", format_key_file(old_key, {})},
                       {"/new", format_key_file(new_key, {}) + "\r\n"},
                       {"/public", format_key(new_key)}};
  EXPECT_EQ(loaded(with_route("secret_key_file: [/old, /new]"), files).routes[0].secret_keys,
            (std::vector{old_key, new_key}));
  EXPECT_EQ(
      loaded(with_route("server_key: " + format_key(new_key), "decode")).routes[0].link.server_key,
      new_key);
  EXPECT_TRUE(refused(with_route("secret_key_file: /public"), "6:22", "not a secret key", files));
  EXPECT_TRUE(
      refused(with_route("secret_key_file: [/old, /new, /old]"), "6:35", "two keys", files));
  EXPECT_TRUE(refused(with_route("server_key: snaprelay-secret-1:" + format_key(new_key), "decode"),
                      "6:17", "64 hexadecimal"));
}

}  // namespace
}  // namespace snaprelay::config
