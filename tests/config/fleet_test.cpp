#include "config/keys.hpp"
#include "config/loading.hpp"
#include "link/token.hpp"

namespace snaprelay::config {
namespace {

std::string one_route(const std::string& name, const std::string& listen, const std::string& rest) {
  return "routes:\n- {name: " + name + ", listen: '" + listen + "', " + rest + "}\n";
}

std::string forwarding(const std::string& name, const std::string& listen, const std::string& to) {
  return one_route(name, listen, "mode: forward, upstream: '" + to + "'");
}

TEST(Ranges, MapPortForPortOrOntoOnePort) {
  const Route route =
      loaded(forwarding("a", ":7000-7019", "game.example:27000-27019")).routes.at(0);
  EXPECT_EQ(route.listen.text(), ":7000-7019");
  EXPECT_EQ(route.upstreams.at(0).port_at(19), 27019);
  EXPECT_EQ(loaded(forwarding("a", ":1-9", "[::1]:20")).routes[0].upstreams[0].port_at(8), 20);
}

TEST(Ranges, AreCheckedOnEveryPort) {
  EXPECT_TRUE(
      refused(forwarding("a", ":1-3", "game.example:5-6"), "", "has 2 ports and listen has 3"));
  EXPECT_TRUE(refused(forwarding("a", ":9-3", "game.example:5"), "", "lower port to a higher"));
  EXPECT_TRUE(refused(forwarding("a", ":9-65536", "game.example:5"), "", "lower port to a higher"));
  EXPECT_TRUE(refused(forwarding("a", ":1-9", "127.0.0.1:9"), "", "a -> a"));
  EXPECT_TRUE(refused(forwarding("a", ":1-9", "game.example:1") +
                          "- {name: b, mode: forward, listen: ':9-12', upstream: 'game.example:1'}",
                      "", "used by route \"a\""));
  EXPECT_TRUE(refused("metrics: {listen: ':1-2'}", "", "needs a port"));
}

TEST(Include, AddsTheRoutesOfEachFileOnce) {
  const Files files = {
      {"etc/d/1.yaml", forwarding("one", ":1", "game.example:1")},
      {"etc/d/2.yaml",
       one_route("two", ":2", "mode: encode, upstream: 'game.example:1', secret_key_file: k")},
      {"etc/d/k", format_key_file({1}, {})},
      {"etc/d/ended.yaml", ""}};
  const Settings settings = loaded("include: [d/*.yaml, d/1.yaml, none/*.yaml]", files);
  ASSERT_EQ(settings.routes.size(), 2U);
  EXPECT_EQ(settings.routes[1].position.source, "etc/d/2.yaml");
  for (const char* text : {"routes: []", "routes:", "include: none/*.yaml", "workers: 1"})
    EXPECT_TRUE(loaded(text).routes.empty());
}

TEST(Include, ErrorsNameTheFile) {
  const auto complaint = [](const std::string& included) {
    return complaint_of([&] {
      loaded("include: d/*\n" + forwarding("a", ":1", "game.example:1"), {{"etc/d/x", included}});
    });
  };
  EXPECT_EQ(complaint(forwarding("a", ":2", "game.example:1")),
            "etc/d/x:2:10: duplicate route name \"a\"; it is also on line 3 of etc/relay.yaml");
  EXPECT_NE(complaint("include: more/*").find("in the main file"), std::string::npos);
  EXPECT_TRUE(refused("include: gone.yaml", "1:10", "no such file"));
}

TEST(Names, ThatDoNotResolveAreLeftForLaterByARunningRelay) {
  const Route route =
      loaded(one_route("a", ":1", "mode: forward, upstream: [gone.example:1, game.example:1]"), {},
             Unresolved::retry)
          .routes.at(0);
  EXPECT_TRUE(route.upstreams.at(0).ips.empty());
  EXPECT_NE(route.upstreams[0].fault.find("cannot resolve"), std::string::npos);
  EXPECT_EQ(route.upstreams.at(1).ips.size(), 1U);
}

std::string door(const std::string& tokens, const std::string& more = "secret_key_file: /k, ") {
  return one_route("door", ":1", "mode: encode, " + more + "tokens: {" + tokens + "}");
}

Files door_files(const std::string& secret) {
  return {{"/k", format_key_file({1}, {})}, {"/s", secret}};
}

TEST(Tokens, TheSecretIsTheFileLessOneLineEnd) {
  for (const std::string end : {"", "\n", "\r\n"}) {
    const Settings settings =
        loaded(door("key_file: [/s], upstreams: 10.0.0.0/8"), door_files(" \x01 \n." + end));
    EXPECT_EQ(settings.routes.at(0).tokens.value().keys.at(0), " \x01 \n.");
  }
}

TEST(Tokens, UnsafeSettingsAreRefused) {
  const std::string sound = "key_file: /s, upstreams: 10.0.0.0/8";
  const Files files = door_files("secret");
  EXPECT_TRUE(refused(door(sound, ""), "", "needs secret_key_file", files));
  EXPECT_TRUE(refused(door(sound, "upstream: '[::1]:2', "), "", "cannot go with", files));
  EXPECT_TRUE(refused(door("key_file: /s"), "", "missing key \"upstreams\"", files));
  EXPECT_TRUE(refused(door("upstreams: 10.0.0.0/8"), "", "missing key \"key_file\"", files));
  EXPECT_TRUE(refused(door(sound + ", algorithm: none"), "", "hs256", files));
  EXPECT_TRUE(refused(door(sound + ", algorithm: RS256"), "", "public key in PEM", files));
  EXPECT_TRUE(refused(door(sound), "", "is empty", door_files("\n")));
  EXPECT_TRUE(refused(door(sound), "", "byte order mark", door_files("\ufeffsecret")));
  for (const char* padded : {"secret\n\n", "secret \n", " secret", "sec\nret\r"}) {
    EXPECT_TRUE(refused(door(sound), "", "starts or ends with a blank", door_files(padded)));
  }
  EXPECT_TRUE(refused(door(sound), "", "PEM key", door_files("-----BEGIN PUBLIC KEY-----")));
}

TEST(Tokens, AClientsNeedsAKeyAndIsNeverQuoted) {
  const std::string keys = "server_key: [" + format_key({1}) + ", " + format_key({2}) + "]\n    ";
  const link::Settings link = loaded(with_route(keys + "token: a.b.c", "decode")).routes[0].link;
  EXPECT_EQ(link.second_server_key, link::Key{2});
  EXPECT_EQ(link.token->text(), "a.b.c");
  EXPECT_TRUE(refused(with_route("token: a.b.c", "decode"), "6:5", "needs server_key"));
  const std::string said =
      complaint_of([&] { loaded(with_route(keys + "token: " + std::string(701, 'j'), "decode")); });
  EXPECT_NE(said.find("1 to 700"), said.npos);
  EXPECT_EQ(said.find("jjj"), said.npos);
}

}  // namespace
}  // namespace snaprelay::config
