#include "config/input/error.hpp"

#include <algorithm>

namespace snaprelay::config {
namespace {

/// Edits between two words; swapping neighbours is one.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<size_t>> cost(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                             cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

/// Our word for one of another tool's, which no spelling would find. Keeps an option's dashes.
std::string our_word(const std::string& word) {
  constexpr std::pair<std::string_view, std::string_view> kSynonyms[] = {
      {"latency", "delay"},
      {"lag", "delay"},
      {"bandwidth", "rate"},
      {"bind", "listen"},
      {"target", "upstream"},
      {"backend", "upstream"},
      {"secret_key", "secret_key_file"}};
  const std::string dashes = word.starts_with("--") ? "--" : "";
  for (const auto& [theirs, ours] : kSynonyms) {
    if (word.substr(dashes.size()) == theirs) return dashes + std::string(ours);
  }
  return word;
}

/// A word with more than one wrong letter in this many is another word.
constexpr size_t kLettersPerTypo = 3;
/// Shorter words are part of too many others to suggest anything.
constexpr size_t kMinPartLetters = 4;

/// Empty if no known word is a likely typo of `word`, or holds it as "idle_timeout" does "timeout".
std::string_view nearest_word(std::string_view word, const std::vector<std::string_view>& known) {
  std::string_view nearest;
  size_t least = SIZE_MAX;
  for (const std::string_view candidate : known) {
    const size_t distance = edit_distance(word, candidate);
    const bool typo =
        distance <= std::max<size_t>(1, std::max(word.size(), candidate.size()) / kLettersPerTypo);
    const bool part = std::min(word.size(), candidate.size()) >= kMinPartLetters &&
                      (candidate.find(word) != candidate.npos || word.find(candidate) != word.npos);
    if ((typo || part) && distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

}  // namespace

std::string Position::text() const {
  if (line == 0) return source;
  return source + ":" + std::to_string(line) + ":" + std::to_string(column);
}

Error::Error(const Position& position, const std::string& cause)
    : std::runtime_error(position.source.empty() ? cause : position.text() + ": " + cause) {}

std::string suggest(std::string_view word, const std::vector<std::string_view>& known) {
  const std::string given = lower(word.substr(0, kMaxQuotedBytes));
  const auto synonym = std::find(known.begin(), known.end(), our_word(given));
  const std::string_view nearest = synonym != known.end() ? *synonym : nearest_word(given, known);
  if (!nearest.empty()) return "; did you mean " + quote(nearest) + "?";
  std::string text;
  for (size_t i = 0; i < known.size(); ++i) {
    text += i == 0 ? "; expected " : i + 1 == known.size() ? " or " : ", ";
    text += known[i];
  }
  return text;
}

}  // namespace snaprelay::config
