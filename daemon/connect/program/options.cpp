#include "connect/program/options.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <stdexcept>

#include "base/text.hpp"
#include "client/snaprelay.h"
#include "connect/listen_address.hpp"
#include "link/types.hpp"

namespace snaprelay::connect {

const char* const kUsage = R"(usage: snaprelay-connect HOST:PORT [OPTION...] [-- GAME ARGUMENT...]

Opens a local UDP port that stands for the game server behind the relay at HOST:PORT.
Given a game, it starts it and exits with the game's status. {address}, {host} and {port}
in the game's arguments become the local address.

  --key KEY         the server's public key, which encrypts the link; up to two
  --token TOKEN     the matchmaker's token; or set SNAPRELAY_TOKEN, which other users cannot see
  --listen ADDR     the local HOST:PORT, or a port on loopback (default: a free port on loopback)
  --dejitter DELAY  evens out arrivals: off (default), auto, or a delay such as 30ms
  --mtu BYTES       the largest packet: auto (default), or from 256 to 65507
  --quiet           shows problems only
  --help, --version

example: snaprelay-connect game.example.org:7777 --key KEY -- openarena +connect {address}
)";

namespace {

constexpr uint32_t kMaxDejitterMs = 2000;
constexpr size_t kMaxKeys = 2;

std::optional<uint32_t> number_in(std::string_view text, size_t least, size_t most) {
  uint32_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool whole = error == std::errc{} && end == text.data() + text.size();
  return whole && value >= least && value <= most ? std::optional(value) : std::nullopt;
}

void set_key(Options& options, std::string_view value) {
  if (options.keys.size() == kMaxKeys) throw std::invalid_argument("can be given only twice");
  options.keys.emplace_back(value);
}

void set_token(Options& options, std::string_view value) { options.token = value; }

void set_listen(Options& options, std::string_view value) {
  options.listen = parse_listen_address(value);
}

void set_dejitter(Options& options, std::string_view value) {
  const std::string word = lower(value);
  const std::optional<uint32_t> ms =
      word.ends_with("ms") ? number_in(value.substr(0, value.size() - 2), 0, kMaxDejitterMs)
                           : std::nullopt;
  if (!ms && word != "auto" && word != "off") {
    throw std::invalid_argument(quote(value) + " is not off, auto or a delay from 0ms to 2000ms");
  }
  options.dejitter_us =
      word == "auto" ? int64_t{SNAPRELAY_ADAPTIVE} : int64_t{ms.value_or(0)} * 1000;
}

void set_mtu(Options& options, std::string_view value) {
  const std::optional<uint32_t> bytes = number_in(value, link::kMinMtu, kMaxFrameBytes);
  if (!bytes && lower(value) != "auto") {
    throw std::invalid_argument(quote(value) + " is not auto or a number from 256 to 65507");
  }
  options.mtu = bytes.value_or(0);
}

struct ValueOption {
  std::string_view name;
  void (*set)(Options&, std::string_view);
};
constexpr std::array<ValueOption, 5> kValueOptions = {{{"--key", set_key},
                                                       {"--token", set_token},
                                                       {"--listen", set_listen},
                                                       {"--dejitter", set_dejitter},
                                                       {"--mtu", set_mtu}}};

/// Takes "--name=value" or "--name value", and moves `index` to the last word that it used.
void take_option(Options& options, const std::vector<std::string>& words, size_t& index) {
  const std::string& word = words[index];
  const size_t equals = word.find('=');
  const std::string name = word.substr(0, equals);
  const auto* const option =
      std::find_if(kValueOptions.begin(), kValueOptions.end(),
                   [&](const ValueOption& each) { return each.name == name; });
  if (option == kValueOptions.end()) {
    throw std::invalid_argument("unknown option " + quote(name) +
                                "; the game and its own options go after --");
  }
  if (equals == word.npos && ++index == words.size()) {
    throw std::invalid_argument(name + " needs a value");
  }
  try {
    const std::string_view value = words[index];
    option->set(options, trimmed(equals == word.npos ? value : value.substr(equals + 1)));
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(name + ": " + error.what());
  }
}

void take_server(Options& options, const std::string& word) {
  // The word is not repeated, since it may be a token that lost its flag.
  if (options.server.port != 0) {
    throw std::invalid_argument("there is a word too many; the game and its arguments go after --");
  }
  options.server = HostAndPort::parse(trimmed(word));
  if (options.server.host.empty()) {
    throw std::invalid_argument(quote(word) + " needs the server's name or address");
  }
}

}  // namespace

Options parse_options(std::vector<std::string> words) {
  Options options;
  if (const auto dashes = std::find(words.begin(), words.end(), "--"); dashes != words.end()) {
    options.command.assign(dashes + 1, words.end());
    if (options.command.empty()) throw std::invalid_argument("name the game to start after --");
    words.erase(dashes, words.end());
  }
  for (size_t i = 1; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (word == "--help" || word == "-h" || word == "/?") return {Options::Action::show_help};
    if (word == "--version") return {Options::Action::show_version};
    if (word == "--quiet") {
      options.quiet = true;
    } else if (word.starts_with('-')) {
      take_option(options, words, i);
    } else {
      take_server(options, word);
    }
  }
  if (options.server.port == 0) throw std::invalid_argument("name the server, as HOST:PORT");
  return options;
}

HostAndPort local_address(const HostAndPort& listen, uint16_t port) {
  const std::optional<Ip> ip = Ip::parse(listen.host);
  if (!ip || !ip->is_wildcard()) return {listen.host, port};
  return {ip->is_v4() ? "127.0.0.1" : "::1", port};
}

std::vector<std::string> fill_in(std::vector<std::string> command, const HostAndPort& local) {
  const std::array<std::pair<std::string_view, std::string>, 3> values = {
      {{"{address}", local.text()},
       {"{host}", local.host},
       {"{port}", std::to_string(local.port)}}};
  for (std::string& word : command) {
    for (const auto& [name, value] : values) {
      for (size_t at = 0; (at = word.find(name, at)) != word.npos; at += value.size()) {
        word.replace(at, name.size(), value);
      }
    }
  }
  return command;
}

}  // namespace snaprelay::connect
