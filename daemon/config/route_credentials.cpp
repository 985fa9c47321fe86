#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "base/text.hpp"
#include "config/keys.hpp"
#include "config/sections.hpp"
#include "link/token.hpp"

// No message here quotes a key or a token.
namespace snaprelay::config {
namespace {

/// Where systemd looks for `LoadCredential=NAME`, and so where a check outside the service does.
constexpr const char* kCredentialStore = "/etc/credstore";
/// A forged token is tried against each.
constexpr size_t kMaxTokenKeys = 8;
constexpr int64_t kMaxSessionsPerToken = 1024;

struct KeyFile {
  yaml::Node name;
  std::string path;
  std::string bytes;
};

KeyFile read_credential(const yaml::Node& name, LoadContext& loading) {
  if (name.text().empty() || name.text().find('/') != std::string::npos) {
    name.reject("expected the name of a credential; for a path use the key that ends in _file");
  }
  const char* directory = std::getenv("CREDENTIALS_DIRECTORY");
  const std::string path =
      (directory != nullptr ? directory : kCredentialStore) + ("/" + name.text());
  if (directory == nullptr) return {name, path, loading.read(name, path, kMaxKeyFileBytes)};
  loading.credentials.insert(name.text());
  try {
    return {name, path, loading.machine.read(path, kMaxKeyFileBytes)};
  } catch (const Error& error) {
    name.reject(error.what() +
                std::string("; a new credential needs LoadCredential= in the unit, and a restart"));
  }
}

/// Those of STEM_file and then of STEM_credential, each one name or a list.
std::vector<KeyFile> read_key_files(const yaml::Map& keys, const std::string& stem,
                                    LoadContext& loading) {
  std::vector<KeyFile> files;
  for (const bool credential : {false, true}) {
    const std::optional<yaml::Node> names =
        keys.find(stem + (credential ? "_credential" : "_file"));
    if (!names) continue;
    if (names->one_or_list().empty()) names->reject("the list is empty; leave it out for no key");
    for (const yaml::Node& name : names->one_or_list()) {
      if (credential) {
        files.push_back(read_credential(name, loading));
      } else {
        const std::string path = loading.locate(name);
        files.push_back({name, path, loading.read(name, path, kMaxKeyFileBytes)});
      }
    }
  }
  return files;
}

void read_secret_keys(const yaml::Map& keys, LoadContext& loading,
                      std::vector<link::Key>& secrets) {
  for (const KeyFile& file : read_key_files(keys, "secret_key", loading)) {
    if (secrets.size() == 2)
      file.name.reject("a route takes two keys at most: the old and the new");
    const std::optional<link::Key> key = parse_key_file(file.bytes);
    if (!key) file.name.reject(file.path + ": not a secret key from `snaprelay keygen`");
    secrets.push_back(*key);
  }
}

void read_server_keys(const yaml::Node& list, link::Settings& link) {
  for (const yaml::Node& item : list.one_or_list()) {
    if (link.second_server_key) item.reject("a route takes two keys at most: the new and the old");
    const std::optional<link::Key> key = parse_key(item.text());
    if (!key) item.reject("expected the 64 hexadecimal digits that `snaprelay keygen` printed");
    (link.server_key ? link.second_server_key : link.server_key) = key;
  }
  if (!link.server_key) list.reject("the list is empty; leave it out for a plain link");
}

std::shared_ptr<link::Token> read_token(const yaml::Node& node) {
  std::string token = node.text();
  // A long one gets folded by editors and by YAML's block styles.
  std::erase_if(token, [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; });
  if (token.empty() || token.size() > link::kMaxTokenBytes) {
    node.reject("it has " + std::to_string(token.size()) + " bytes, and a token has 1 to " +
                std::to_string(link::kMaxTokenBytes));
  }
  return std::make_shared<link::Token>(std::move(token));
}

std::string public_key_in(const KeyFile& file, const std::string& algorithm) {
  std::string text = normalise_text(file.bytes);
  if (text.find("-----BEGIN PUBLIC KEY-----") == text.npos) {
    file.name.reject(file.path + ": " + algorithm + " needs a public key in PEM");
  }
  return text;
}

std::string shared_secret_in(const KeyFile& file) {
  std::string secret = file.bytes;
  if (secret.ends_with('\n')) secret.resize(secret.size() - (secret.ends_with("\r\n") ? 2 : 1));
  if (secret.empty()) file.name.reject(file.path + ": the secret is empty");
  // Anyone could sign with a public key that was taken for a secret.
  if (secret.find("-----BEGIN ") != secret.npos) {
    file.name.reject(file.path + ": this is a PEM key, not a shared secret; set `algorithm`");
  }
  const bool wide = secret.size() >= 4 && ((secret.starts_with("\xff\xfe") && secret[3] == 0) ||
                                           (secret.starts_with("\xfe\xff") && secret[2] == 0));
  if (wide || secret.starts_with("\xef\xbb\xbf")) {
    file.name.reject(file.path +
                     ": the secret starts with a byte order mark, which would count as "
                     "part of it; save it as UTF-8 without one");
  }
  // The matchmaker may well trim the same file, and then no token would be accepted. Random bytes
  // do not pass for text, and may end as they like.
  const bool is_text = std::ranges::all_of(
      secret, [](unsigned char c) { return std::isprint(c) != 0 || std::isspace(c) != 0; });
  if (is_text && trimmed(secret) != secret) {
    file.name.reject(file.path +
                     ": the secret starts or ends with a blank or an empty line, which would "
                     "count as part of it; remove that");
  }
  return secret;
}

Tokens read_tokens(const yaml::Node& node, LoadContext& loading) {
  const yaml::Map keys = node.map({"key_file", "key_credential", "algorithm", "audience",
                                   "upstreams", "max_sessions", "ticket_lifetime"});
  Tokens tokens;
  if (const auto algorithm = keys.find("algorithm")) {
    tokens.algorithm = yaml::Words{"HS256", "HS384", "HS512", "RS256", "ES256"}.at(
        algorithm->choice({"hs256", "hs384", "hs512", "rs256", "es256"}));
  }
  for (const KeyFile& file : read_key_files(keys, "key", loading)) {
    if (tokens.keys.size() == kMaxTokenKeys) {
      file.name.reject("the limit is " + std::to_string(kMaxTokenKeys) + " keys");
    }
    tokens.keys.push_back(tokens.algorithm.starts_with("HS")
                              ? shared_secret_in(file)
                              : public_key_in(file, tokens.algorithm));
  }
  if (tokens.keys.empty()) keys.require("key_file");
  const yaml::Node upstreams = keys.require("upstreams");
  tokens.upstreams = read_networks(upstreams);
  if (tokens.upstreams.empty()) upstreams.reject("list the networks that a token may name");
  if (const auto audience = keys.find("audience")) {
    tokens.audience = audience->text();
    if (tokens.audience.empty()) audience->reject("it is empty; leave it out to take any");
  }
  if (const auto limit = keys.find("max_sessions")) {
    tokens.max_sessions = limit->integer(1, kMaxSessionsPerToken);
  }
  if (const auto lifetime = keys.find("ticket_lifetime")) {
    tokens.ticket_lifetime = lifetime->duration({}, std::chrono::hours(7 * 24));
  }
  return tokens;
}

}  // namespace

void read_credentials(const yaml::Map& keys, LoadContext& loading, Route& route) {
  read_secret_keys(keys, loading, route.secret_keys);
  if (const auto list = keys.find("server_key")) read_server_keys(*list, route.link);
  if (const auto token = keys.find("token")) {
    if (!route.link.server_key)
      keys.forbid("token", "needs server_key, so that it is sent encrypted");
    route.link.token = read_token(*token);
  }
  if (const auto tokens = keys.find("tokens")) {
    if (route.secret_keys.empty()) {
      keys.forbid(
          "tokens",
          "needs secret_key_file or secret_key_credential, so that tokens are sent encrypted");
    }
    if (const auto plain = keys.find("plain_clients"); plain && plain->boolean()) {
      keys.forbid("plain_clients", "cannot go with \"tokens\": a plain client has no token");
    }
    route.tokens = read_tokens(*tokens, loading);
  }
}

}  // namespace snaprelay::config
