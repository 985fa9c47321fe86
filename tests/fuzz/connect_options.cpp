// snaprelay-connect's command line, with one word on each line.
#include <sstream>

#include "base/assert.hpp"
#include "connect/program/options.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace snaprelay;
  std::istringstream lines{std::string(as_text({data, size}))};
  std::vector<std::string> words = {"snaprelay-connect"};
  for (std::string word; std::getline(lines, word);) words.push_back(word);
  try {
    const connect::Options options = connect::parse_options(words);
    if (options.action != connect::Options::Action::connect) return 0;
    // The program hands the server's address to the library as text.
    SNAPRELAY_ASSERT(HostAndPort::parse(options.server.text()).host == options.server.host);
    connect::fill_in(options.command, connect::local_address(options.listen, 7000));
  } catch (const std::invalid_argument&) {
  }
  return 0;
}
