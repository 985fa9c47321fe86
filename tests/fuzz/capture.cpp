// A capture or a trace, plain or compressed, all the way to its reports. A frame that does not
// decode to itself throws a logic_error, which nothing here catches.
#include <cstdlib>

#include "analyze/report.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace analyze = snaprelay::analyze;
  // A few compressed bytes can hold minutes of honest work.
  const auto stop_if_long = [calls = 0](std::string_view, double) mutable {
    if (++calls > 4) throw std::runtime_error("f: long enough");
  };
  try {
    const analyze::Recording recording(
        [&] {
          return analyze::Input({data, size}, "f");
        },
        {.progress = stop_if_long});
    const analyze::Analysis analysis = analyze::analyze(recording, nullptr, std::nullopt);
    analyze::report_as_text(analysis, true);
    analyze::report_as_json(analysis);
  } catch (const std::runtime_error& error) {
    if (!std::string_view(error.what()).starts_with("f: ")) std::abort();
  }
  return 0;
}
