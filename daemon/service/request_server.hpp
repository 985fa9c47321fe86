#pragma once

#include <array>
#include <list>
#include <string>

#include "net/descriptor.hpp"
#include "service/handles.hpp"

namespace snaprelay::service {

/// Serves one request on each connection to a stream socket. Connections, their requests and their
/// time are all bounded, and a newcomer displaces the oldest, so no client can keep another out.
class RequestServer {
 public:
  /// May be called later, and does nothing if the client or the server has gone.
  using Respond = std::function<void(std::string response)>;

  struct Protocol {
    /// Whether these bytes hold a whole request.
    std::function<bool(std::string_view)> complete;
    /// Also gets the start of a request that is too long ever to be complete.
    std::function<void(std::string_view request, Respond)> serve;
    /// Given a new connection's descriptor; all are served if this is empty.
    std::function<bool(int)> admit;
    Duration timeout{};
  };

  static constexpr size_t kMaxConnections = 32;
  static constexpr size_t kMaxRequestBytes = 16 << 10;

  /// `listener` is a TCP or Unix socket that is already listening.
  RequestServer(uv_loop_t* loop, net::Descriptor listener, Protocol protocol);
  RequestServer(const RequestServer&) = delete;
  RequestServer& operator=(const RequestServer&) = delete;

 private:
  struct Connection;

  Handle make_stream(uv_loop_t* loop) const;
  void accept();
  void receive(Connection& connection, ssize_t size_bytes);
  void close(Connection& connection);

  Protocol protocol_;
  bool tcp_;
  Handle listener_;
  /// Oldest first.
  std::list<std::shared_ptr<Connection>> connections_;
  Trigger sweeper_;
  std::array<char, 4096> chunk_{};
};

}  // namespace snaprelay::service
