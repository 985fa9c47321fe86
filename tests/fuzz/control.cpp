// What reaches the main thread: HTTP and admin requests.
#include <cstdlib>

#include "service/admin.hpp"
#include "service/http.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace service = snaprelay::service;
  const std::string_view input = snaprelay::as_text({data, size});
  const std::string response = service::http_respond(input, [](std::string_view path) {
    return service::HttpPage{200, std::string(path)};
  });
  if (!response.starts_with("HTTP/1.1 ")) std::abort();

  service::AdminRequest request;
  try {
    request = service::AdminRequest::parse(input);
  } catch (const std::invalid_argument& error) {
    service::admin_failure(error.what());
    return 0;
  }
  if (service::AdminRequest::parse(request.line()).words != request.words) std::abort();
  return 0;
}
