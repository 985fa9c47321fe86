// PROXY v2 headers, as they come from a balancer.
#include "net/proxy_header.hpp"

#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace net = snaprelay::net;
  const std::optional<net::ProxyHeader> header = net::read_proxy_header({data, size});
  if (!header) return 0;
  if (header->payload.size() + net::kProxyFixedBytes > size) std::abort();
  if (!header->origin) return 0;

  snaprelay::Buffer written;
  net::write_proxy_header(*header->origin, written);
  const std::optional<net::ProxyHeader> again = net::read_proxy_header(written);
  if (!again || again->origin != header->origin || !again->payload.empty()) std::abort();
  return 0;
}
