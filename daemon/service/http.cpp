#include "service/http.hpp"

#include <fmt/format.h>
#include <netinet/in.h>
#define ZLIB_CONST
#include <zlib.h>

#include <sstream>
#include <system_error>

#include "address/socket_address.hpp"
#include "base/text.hpp"

namespace snaprelay::service {
namespace {

/// A health check's answer would only grow.
constexpr size_t kSmallestGzipBytes = 256;

std::string_view reason_phrase(int status) {
  switch (status) {
    case 200:
      return "OK";
    case 400:
      return "Bad Request";
    case 404:
      return "Not Found";
    case 405:
      return "Method Not Allowed";
    default:
      return "Service Unavailable";
  }
}

/// Removes the text up to the next space, and that space, from `line`.
std::string_view take_http_word(std::string_view& line) {
  const std::string_view word = line.substr(0, line.find(' '));
  line.remove_prefix(std::min(word.size() + 1, line.size()));
  return word;
}

bool accepts_gzip(std::string_view request) {
  std::string headers = lower(request);
  std::erase_if(headers, [](char c) { return c == ' ' || c == '\t' || c == '\r'; });
  constexpr std::string_view kHeader = "\naccept-encoding:";
  const size_t found = headers.find(kHeader);
  if (found == headers.npos) return false;
  const size_t start = found + kHeader.size();
  std::istringstream codings(headers.substr(start, headers.find('\n', start) - start));
  for (std::string coding; std::getline(codings, coding, ',');) {
    if (coding == "gzip") return true;
    // A weight of 0 forbids it.
    if (coding.starts_with("gzip;q=")) return coding.find_first_of("123456789") != coding.npos;
  }
  return false;
}

/// False, with the text as it was, if zlib has no memory.
bool gzip(std::string& text) {
  constexpr int kGzipWindowBits = 16 + MAX_WBITS;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kGzipWindowBits, MAX_MEM_LEVEL,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    return false;
  }
  Buffer packed(deflateBound(&stream, text.size()));
  stream.next_in = as_bytes(text).data();
  stream.avail_in = text.size();
  stream.next_out = packed.data();
  stream.avail_out = packed.size();
  const bool whole = deflate(&stream, Z_FINISH) == Z_STREAM_END;
  if (whole) text = as_text(Bytes(packed).first(stream.total_out));
  deflateEnd(&stream);
  return whole;
}

}  // namespace

bool http_request_complete(std::string_view bytes) {
  return bytes.find("\n\r\n") != std::string_view::npos ||
         bytes.find("\n\n") != std::string_view::npos;
}

std::string http_respond(std::string_view request, const HttpSite& site) {
  std::string_view line = request.substr(0, request.find_first_of("\r\n"));
  const std::string_view method = take_http_word(line);
  const std::string_view target = take_http_word(line);
  HttpPage page;
  if (!http_request_complete(request) || !line.starts_with("HTTP/1.")) {
    page = {400, "not an HTTP/1 request\n"};
  } else if (method != "GET" && method != "HEAD") {
    page = {405, "use GET or HEAD\n"};
  } else {
    page = site(target.substr(0, target.find('?')));
  }
  const bool packed =
      page.body.size() >= kSmallestGzipBytes && accepts_gzip(request) && gzip(page.body);
  return fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
      "{}Vary: Accept-Encoding\r\nContent-Length: {}\r\nAllow: GET, HEAD\r\nConnection: "
      "close\r\n\r\n{}",
      page.status, reason_phrase(page.status), packed ? "Content-Encoding: gzip\r\n" : "",
      page.body.size(), method == "HEAD" ? std::string_view() : page.body);
}

net::Descriptor listen_http(const config::HostPort& address) {
  const SocketAddress local = Address{address.ips.at(0), address.port}.to_socket();
  net::Descriptor listener(socket(local.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (listener) {
    const int on = 1;
    const int off = 0;
    setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    if (local.any.sa_family == AF_INET6) {
      setsockopt(listener.get(), IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
    }
  }
  if (!listener || bind(listener.get(), &local.any, local.size()) != 0 ||
      listen(listener.get(), SOMAXCONN) != 0) {
    const std::string cause = std::generic_category().message(errno);
    throw config::Error(address.position,
                        fmt::format("cannot serve metrics on {}: {}", address.text(), cause));
  }
  return listener;
}

}  // namespace snaprelay::service
