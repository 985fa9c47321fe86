#include "link/end.hpp"

#include <utility>

namespace snaprelay::link {

End::End(Direction outbound, Settings settings, Workspace& workspace, Observer& observer)
    : settings_(std::move(settings)),
      workspace_(workspace),
      reporter_(observer),
      outbound_(outbound) {}

std::unique_ptr<Connection> End::connect(const Agreement& agreement,
                                         const std::optional<Counters>& resumed) {
  return std::make_unique<Connection>(outbound_, agreement, resumed, settings_, workspace_,
                                      reporter_);
}

void End::switch_to(std::unique_ptr<Connection> next) {
  if (connection_) connection_->abandon();
  connection_ = std::move(next);
  reporter_.stats.version = connection_->agreement().version().number;
  connection_->set_ipv6(ipv6_);
  ++generation_;
}

void End::set_ipv6(bool ipv6) {
  if (std::exchange(ipv6_, ipv6) != ipv6 && connection_) connection_->set_ipv6(ipv6);
}

std::optional<OpenedPacket> End::open(Bytes packet) const {
  return connection_ ? connection_->open(packet) : std::nullopt;
}

Received End::reject() {
  reporter_.drop(connection_ ? DropReason::bad_check : DropReason::unknown_session);
  return {};
}

void End::close() {
  closed_ = !connection_;
  if (connection_) connection_->close();
}

Status End::status() const {
  if (!connection_) return closed_ ? Status::closed : Status::connecting;
  if (connection_->closed()) return Status::closed;
  return connection_->silent() ? Status::silent : Status::connected;
}

std::optional<SavedEnd::Session> End::save_session() const {
  if (!connection_ || connection_->closed()) return std::nullopt;
  return SavedEnd::Session{connection_->agreement(), connection_->counters()};
}

}  // namespace snaprelay::link
