// What reaches the main thread: HTTP and admin requests.
#include <cstdlib>

#include "relay/control/admin.hpp"
#include "relay/control/http.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace relay = snaprelay::relay;
  const std::string_view input = snaprelay::as_text({data, size});
  const std::string response = relay::http_respond(input, [](std::string_view path) {
    return relay::HttpPage{200, std::string(path)};
  });
  if (!response.starts_with("HTTP/1.1 ")) std::abort();

  relay::AdminRequest request;
  try {
    request = relay::AdminRequest::parse(input);
  } catch (const std::invalid_argument& error) {
    relay::admin_failure(error.what());
    return 0;
  }
  if (relay::AdminRequest::parse(request.line()).words != request.words) std::abort();
  return 0;
}
