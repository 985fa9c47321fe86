// The input as a config file with the files that it names, and as flags, one to a line.
#include <cstdlib>
#include <sstream>

#include "config/flags.hpp"
#include "config/load.hpp"
#include "impair/decider.hpp"

namespace snaprelay::config {
namespace {

/// Whatever the loader accepts, the decider must be able to follow.
void exercise(const Impairment& impairment) {
  describe(impairment);
  impair::Decider decider(1, Direction::to_client, {});
  for (int i = 0; i < 16; ++i) {
    const Instant now{std::chrono::milliseconds(i * i * i)};
    const impair::Verdict verdict = decider.decide(impairment.settings, i * 4000, now);
    if (!verdict.drop && verdict.release < now) std::abort();
  }
}

void read_as_file(const std::string& text) {
  // After a zero byte, which no config in UTF-8 has, comes what the named files hold.
  const size_t split = text.find(std::string("\n\0\n", 3));
  const Machine machine{
      .read = [&](const std::string&,
                  size_t) { return split == text.npos ? "" : text.substr(split + 3); },
      .look_up =
          [](const HostPort& address) {
            return std::vector{Ip::parse(address.host).value_or(Ip{})};
          },
      .glob = [](const std::string&) { return std::vector<std::string>{"included"}; }};
  try {
    for (const Route& route : parse_settings(text.substr(0, split), "f", machine).routes) {
      exercise(route.impairment);
    }
  } catch (const Error&) {
    // A refusal is a right answer; any other exception is a finding.
  }
}

void read_as_flags(const std::string& text) {
  Words words;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) words.push_back(line);
  try {
    exercise(impairment_from_words(words));
  } catch (const Error&) {
    // As above.
  }
}

}  // namespace
}  // namespace snaprelay::config

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string text(data, data + size);
  snaprelay::config::read_as_file(text);
  snaprelay::config::read_as_flags(text);
  return 0;
}
