#pragma once

#include <functional>
#include <string>

#include "config/address.hpp"
#include "net/descriptor.hpp"

// As much of HTTP/1.1 as a scraper or a health check needs: GET and HEAD, one to a connection.
namespace snaprelay::service {

struct HttpPage {
  int status = 200;
  std::string body;
};
/// Given a path without its query.
using HttpSite = std::function<HttpPage(std::string_view path)>;

bool http_request_complete(std::string_view bytes);
/// The whole response, to any bytes at all.
std::string http_respond(std::string_view request, const HttpSite& site);

/// Throws a config::Error that names the address and where it was written.
net::Descriptor listen_http(const config::HostPort& address);

}  // namespace snaprelay::service
