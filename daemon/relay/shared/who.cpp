#include "relay/shared/who.hpp"

namespace snaprelay::relay {

Who::Who(std::string text) : text_(std::move(text)) {
  const bool bracketed = text_.starts_with('[') && text_.ends_with(']');
  ip_ = Ip::parse(bracketed ? text_.substr(1, text_.size() - 2) : text_);
  if (ip_) return;
  try {
    const HostAndPort address = HostAndPort::split(text_);
    ip_ = Ip::parse(address.host);
    port_ = address.port;
  } catch (const std::invalid_argument&) {
    // Then it can only be a player id.
  }
}

}  // namespace snaprelay::relay
