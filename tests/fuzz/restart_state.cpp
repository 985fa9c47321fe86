// The state that one process leaves to the next, with the links inside it.
#include <cstdlib>

#include "base/hash.hpp"
#include "link/endpoint.hpp"
#include "service/restart/state_format.hpp"

namespace snaprelay {
namespace {

void resume_link(Bytes saved) {
  static link::Workspace workspace;
  link::Observer observer;
  const Instant now{std::chrono::hours(1)};
  std::optional<link::Endpoint> end =
      link::Endpoint::restore(saved, {}, {}, workspace, observer, now);
  if (!end) return;
  end->send_frame(as_bytes("a frame"), now);
  for (int packets = 0; end->poll_packet(now); ++packets) {
    if (packets == 100) std::abort();
  }
}

void read_and_write_again(Bytes state) {
  std::string fault;
  const auto routes = service::read_state(state, fault);
  if (routes.has_value() != fault.empty()) std::abort();
  if (!routes) return;
  if (service::read_state(service::write_state(*routes), fault) != routes) std::abort();
  for (const service::SavedRoute& route : *routes) {
    for (const relay::SavedSession& session : route.sessions) resume_link(session.link);
  }
}

}  // namespace
}  // namespace snaprelay

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  snaprelay::Buffer state(data, data + size);
  snaprelay::read_and_write_again(state);
  // No mutation gets past the closing check, so the input is also tried with a true one.
  snaprelay::Writer(state).u64(snaprelay::hash_bytes({data, size}));
  snaprelay::read_and_write_again(state);
  return 0;
}
