#include "service/request_server.hpp"

#include <fcntl.h>

namespace snaprelay::service {

struct RequestServer::Connection : std::enable_shared_from_this<Connection> {
  RequestServer* server = nullptr;
  Handle stream;
  Instant deadline;
  std::string request;

  static Connection* of(const void* handle) {
    return static_cast<Connection*>(static_cast<const uv_handle_t*>(handle)->data);
  }

  void send(std::string response) {
    // libuv uses these until it calls back, which can be after the connection has gone.
    struct Write {
      uv_write_t request;
      std::string bytes;
    };
    auto* write = new Write{{}, std::move(response)};
    write->request.data = write;
    const uv_buf_t buffer = uv_buf_init(write->bytes.data(), write->bytes.size());
    const auto on_written = [](uv_write_t* done, int /*status*/) {
      if (Connection* connection = of(done->handle)) connection->server->close(*connection);
      delete static_cast<Write*>(done->data);
    };
    if (uv_write(&write->request, &stream->stream, &buffer, 1, on_written) < 0) {
      delete write;
      server->close(*this);
    }
  }
};

RequestServer::RequestServer(uv_loop_t* loop, net::Descriptor listener, Protocol protocol)
    : protocol_(std::move(protocol)),
      tcp_(uv_guess_handle(listener.get()) == UV_TCP),
      listener_(make_stream(loop)),
      sweeper_(Trigger::every(loop, protocol_.timeout / 4, [this] {
        const Instant now = std::chrono::steady_clock::now();
        connections_.remove_if([&](const auto& open) { return open->deadline <= now; });
      })) {
  // libuv closes the descriptor that it is given.
  const int fd = fcntl(listener.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  check_uv(fd < 0 ? -errno : 0, "cannot listen");
  check_uv(tcp_ ? uv_tcp_open(&listener_->tcp, fd) : uv_pipe_open(&listener_->pipe, fd),
           "cannot listen");
  listener_->stream.data = this;
  const auto on_connection = [](uv_stream_t* stream, int status) {
    if (status == 0) static_cast<RequestServer*>(stream->data)->accept();
  };
  check_uv(uv_listen(&listener_->stream, SOMAXCONN, on_connection), "cannot listen");
}

Handle RequestServer::make_stream(uv_loop_t* loop) const {
  Handle stream(new uv_any_handle{});
  tcp_ ? uv_tcp_init(loop, &stream->tcp) : uv_pipe_init(loop, &stream->pipe, 0);
  return stream;
}

void RequestServer::accept() {
  auto connection = std::make_shared<Connection>();
  connection->server = this;
  connection->stream = make_stream(listener_->stream.loop);
  connection->deadline = std::chrono::steady_clock::now() + protocol_.timeout;
  uv_stream_t* stream = &connection->stream->stream;
  stream->data = connection.get();
  int fd = -1;
  if (uv_accept(&listener_->stream, stream) < 0) return;
  uv_fileno(&connection->stream->handle, &fd);
  if (protocol_.admit && !protocol_.admit(fd)) return;

  if (connections_.size() == kMaxConnections) connections_.pop_front();
  connections_.push_back(connection);
  uv_read_start(
      stream,
      [](uv_handle_t* handle, size_t, uv_buf_t* buffer) {
        auto& chunk = Connection::of(handle)->server->chunk_;
        *buffer = uv_buf_init(chunk.data(), chunk.size());
      },
      [](uv_stream_t* from, ssize_t size_bytes, const uv_buf_t*) {
        Connection::of(from)->server->receive(*Connection::of(from), size_bytes);
      });
  // libuv accepts a whole backlog before it reads, which could displace this one unheard.
  const ssize_t waiting = recv(fd, chunk_.data(), chunk_.size(), MSG_DONTWAIT);
  if (waiting > 0) receive(*connection, waiting);
}

void RequestServer::receive(Connection& connection, ssize_t size_bytes) {
  if (size_bytes < 0) return close(connection);
  connection.request.append(chunk_.data(), static_cast<size_t>(size_bytes));
  if (!protocol_.complete(connection.request) && connection.request.size() < kMaxRequestBytes) {
    return;
  }
  uv_read_stop(&connection.stream->stream);
  const std::string request = std::move(connection.request);
  protocol_.serve(request, [weak = connection.weak_from_this()](std::string response) {
    if (const auto open = weak.lock()) open->send(std::move(response));
  });
}

void RequestServer::close(Connection& connection) {
  connections_.remove_if([&](const auto& open) { return open.get() == &connection; });
}

}  // namespace snaprelay::service
