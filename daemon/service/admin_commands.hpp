#pragma once

#include "service/admin.hpp"
#include "service/request_server.hpp"

namespace snaprelay::service {

/// What an admin command may see and do.
class AdminTarget {
 public:
  virtual relay::Relay& relay() = 0;
  virtual const config::Settings& settings() const = 0;
  virtual ServiceStatus status() const = 0;
  /// Without a timeout, ends the drain. Returns what to tell the operator.
  virtual std::string drain(std::optional<Duration> timeout) = 0;
  /// Responds when the file has been read, which takes a while.
  virtual void reload(const RequestServer::Respond& respond) = 0;

 protected:
  ~AdminTarget() = default;
};

/// Carries out one line from the admin socket. Any line gets a response.
void administer(AdminTarget& target, std::string_view line, const RequestServer::Respond& respond);

}  // namespace snaprelay::service
