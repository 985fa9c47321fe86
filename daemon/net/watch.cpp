#include "net/watch.hpp"

#include <uv.h>

#include <memory>
#include <system_error>

#include "net/event_loop.hpp"

namespace snaprelay::net {
namespace {

void on_poll_event(uv_poll_t* handle, int status, int /*events*/) {
  auto* reader = static_cast<Watch::Reader*>(handle->data);
  if (status < 0) {
    // libuv stops watching a socket that has an error, such as an ICMP "port unreachable".
    uv_poll_start(handle, UV_READABLE, on_poll_event);
    reader->on_error();
  }
  reader->on_readable();
  if (auto* loop = static_cast<EventLoop*>(handle->loop->data)) loop->after_event();
}

}  // namespace

Watch::Watch(uv_loop_t* loop, int fd, Reader& reader) {
  auto handle = std::make_unique<uv_poll_t>();
  if (const int error = uv_poll_init(loop, handle.get(), fd); error != 0) {
    throw std::system_error(-error, std::generic_category(), "cannot watch a socket");
  }
  handle_ = handle.release();
  handle_->data = &reader;
  uv_poll_start(handle_, UV_READABLE, on_poll_event);
}

Watch::~Watch() {
  uv_close(reinterpret_cast<uv_handle_t*>(handle_),
           [](uv_handle_t* handle) { delete reinterpret_cast<uv_poll_t*>(handle); });
}

}  // namespace snaprelay::net
