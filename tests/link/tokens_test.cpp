#include <gtest/gtest.h>

#include "link/acceptor.hpp"
#include "link/endpoint.hpp"
#include "link/token.hpp"

namespace snaprelay::link {
namespace {

constexpr Key kOldSecret{1, 1};
constexpr Key kNewSecret{2, 2};

/// A server whose checker grants each token itself, and a perfect network.
struct Door : TokenChecker {
  Door() {
    acceptor.set_secret_keys({kOldSecret});
    acceptor.set_token_checker(this);
    settings.server_key = public_key_of(kOldSecret);
  }
  virtual ~Door() = default;

  std::variant<Pass, Refusal> check(const Credentials& credentials,
                                    const Key& /*secret_key*/) override {
    seen = credentials;
    if (refusal) return *refusal;
    return Pass{credentials.token, Buffer(kMaxTicketBytes, 't')};
  }

  Endpoint new_client() { return Endpoint::client(settings, Seed{++seeds}, workspace, observer); }

  /// Runs the handshake as far as it goes without waiting.
  void knock(Endpoint& client) {
    const Bytes address = as_bytes("address");
    while (const auto polled = client.poll_packet(now)) {
      const Buffer packet = sent.emplace_back(polled->begin(), polled->end());
      if (connection_id(packet) != 0) continue;
      const Screened screened = acceptor.screen(packet, address, now);
      Bytes reply = screened.reply;
      if (screened.admit) {
        const auto no = server.accept(acceptor, packet, now);
        reply = no ? acceptor.refuse(packet, *no) : server.poll_packet(now).value_or(Bytes());
      }
      client.handle_packet(Buffer(reply.begin(), reply.end()), now);
    }
  }

  Workspace workspace;
  Observer observer;
  Acceptor acceptor{Seed{9}};
  Endpoint server = Endpoint::server({}, 1, workspace, observer);
  Settings settings;
  Instant now{std::chrono::hours(1)};
  uint8_t seeds = 0;
  std::optional<Refusal> refusal;
  Credentials seen;
  std::vector<Buffer> sent;
};

TEST(Tokens, TheLargestTokenAndTicketCrossEncryptedInOnePacket) {
  Door door;
  const std::string token(kMaxTokenBytes, 'j');
  door.settings.token = std::make_shared<Token>(token);
  Endpoint first = door.new_client();
  door.knock(first);
  EXPECT_EQ(first.status(), Status::connected);
  EXPECT_EQ(as_text(door.server.grant()), token);
  EXPECT_TRUE(door.seen.ticket.empty());

  Endpoint second = door.new_client();
  door.knock(second);
  EXPECT_EQ(door.seen.ticket, Buffer(kMaxTicketBytes, 't'));
  for (const Buffer& packet : door.sent) {
    EXPECT_LE(packet.size(), kBaseMtu);
    EXPECT_EQ(as_text(packet).find("jjjjjjjj"), std::string_view::npos);
  }
}

TEST(Tokens, APlainHelloNeverCarriesOne) {
  Door door;
  door.settings = {.token = std::make_shared<Token>("jjjjjjjjj")};
  Endpoint client = door.new_client();
  door.knock(client);
  EXPECT_EQ(client.refusal(), Refusal::key_required);
  for (const Buffer& packet : door.sent)
    EXPECT_EQ(as_text(packet).find("jjjjjjjj"), std::string_view::npos);
}

TEST(Tokens, ARefusalReachesTheClientAndStartsNoSession) {
  Door door;
  door.refusal = Refusal::token_expired;
  Endpoint client = door.new_client();
  door.knock(client);
  EXPECT_EQ(client.refusal(), Refusal::token_expired);
  EXPECT_EQ(door.server.generation(), 0U);
}

TEST(Tokens, ARestartKeepsTheGrantAndTheTicketOfTheSameToken) {
  Door door;
  door.settings.token = std::make_shared<Token>("odd");
  Endpoint client = door.new_client();
  door.knock(client);
  const auto restore = [&](const Endpoint& end, const Settings& settings) {
    return Endpoint::restore(end.save(), settings, {}, door.workspace, door.observer, door.now)
        .value();
  };
  const Endpoint server = restore(door.server, {});
  EXPECT_EQ(as_text(server.grant()), "odd");
  EXPECT_EQ(server.key_id(), key_id_of(public_key_of(kOldSecret)));
  for (const std::string text : {"odd", "another"}) {
    door.settings.token = std::make_shared<Token>(text);
    restore(client, door.settings);
    EXPECT_EQ(door.settings.token->credentials().ticket.empty(), text != "odd");
  }
}

TEST(Keys, AClientWithTwoFallsBackAtOnceAndComplainsOnlyIfBothFail) {
  Door door;
  door.settings = {.server_key = public_key_of(kNewSecret),
                   .second_server_key = public_key_of(kOldSecret)};
  Endpoint client = door.new_client();
  door.knock(client);
  EXPECT_EQ(client.status(), Status::connected);
  EXPECT_EQ(client.key_id(), key_id_of(public_key_of(kOldSecret)));

  door.acceptor.set_secret_keys({Key{3, 3}});
  door.sent.clear();
  Endpoint stranger = door.new_client();
  door.knock(stranger);
  EXPECT_EQ(stranger.refusal(), Refusal::wrong_key);
  EXPECT_EQ(door.sent.size(), 3U);

  door.acceptor.set_secret_keys({kOldSecret, kNewSecret});
  door.now = stranger.next_deadline();
  door.knock(stranger);
  EXPECT_EQ(stranger.key_id(), key_id_of(public_key_of(kNewSecret)));
}

}  // namespace
}  // namespace snaprelay::link
