#include "config/keys.hpp"

#include <sstream>

#include "base/text.hpp"
#include "config/input/files.hpp"

namespace snaprelay::config {
namespace {

/// Marks a secret, so that a public key cannot be taken for one, nor one for a public key.
constexpr std::string_view kSecretPrefix = "snaprelay-secret-1:";

}  // namespace

std::string format_key(const link::Key& key) { return to_hex(key); }

std::optional<link::Key> parse_key(std::string_view text) {
  link::Key key{};
  return from_hex(text, key) ? std::optional(key) : std::nullopt;
}

std::string format_key_file(const link::Key& secret_key, const link::Key& public_key) {
  return "# Keep this file secret. Give clients its public key: " + format_key(public_key) + "\n" +
         std::string(kSecretPrefix) + format_key(secret_key) + "\n";
}

std::optional<link::Key> parse_key_file(std::string_view bytes) {
  std::istringstream words(normalise_text(bytes));
  std::optional<link::Key> key;
  for (std::string word; words >> word;) {
    if (word.starts_with('#')) {
      std::getline(words, word);
      continue;
    }
    if (key || !word.starts_with(kSecretPrefix)) return std::nullopt;
    key = parse_key(std::string_view(word).substr(kSecretPrefix.size()));
    if (!key) return std::nullopt;
  }
  return key;
}

}  // namespace snaprelay::config
