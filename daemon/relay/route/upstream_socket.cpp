#include "relay/route/upstream_socket.hpp"

#include "base/assert.hpp"
#include "net/error_queue.hpp"
#include "relay/route/route_health.hpp"

namespace snaprelay::relay {
namespace {

using namespace std::chrono_literals;

// What one session reads in a turn of the loop while it keeps up. A heavy one cannot starve the
// rest.
constexpr size_t kShareDatagrams = 16;

/// Half of Linux's default receive queue, and about what it charges for an empty datagram.
constexpr size_t kSmallestQueueBytes = 100 << 10;
constexpr size_t kKernelBytesPerDatagram = 1024;

/// The pool has a lock, and refusals come as fast as datagrams go.
constexpr Duration kRefusalReportInterval = 1s;
/// A check opens a socket. This often is cheap, and heals a link well within a second.
constexpr Duration kAddressCheckGap = 200ms;

}  // namespace

UpstreamSocket::UpstreamSocket(RouteContext& route, const net::Address& client, Dialling dialling,
                               net::Watch::Reader& reader)
    : route_(route),
      client_(client),
      reader_(reader),
      socket_(std::move(dialling.socket)),
      upstream_(dialling.upstream),
      source_(std::move(dialling.source)),
      overflow_(dialling.overflows.value_or(0)),
      answered_(dialling.answered),
      announced_(dialling.inherited) {
  if (!socket_) return;
  watch_socket();
  if (!dialling.overflows) overflow_.take(socket_.get());
  // After a restart, all players wait while the sockets are taken over, so each waits for its use.
  if (!dialling.inherited) set_options();
}

void UpstreamSocket::watch_socket() {
  watch_.emplace(route_.worker().loop.uv(), socket_.get(), reader_);
  inode_ = 0;
  local_.reset();
}

void UpstreamSocket::set_options() {
  has_options_ = true;
  net::set_option(socket_.get(), SOL_SOCKET, SO_TIMESTAMPNS, 1);
  net::report_errors(socket_.get(), source().ip, inode_ == 0);
}

const net::Address& UpstreamSocket::source() const {
  static const net::Address kNone;
  if (!local_ && socket_) local_ = net::local_address(socket_.get());
  return local_ ? *local_ : kNone;
}

size_t UpstreamSocket::read(bool late) {
  if (!has_options_) set_options();
  // Asking for a second datagram costs nearly as much as getting one, so it needs a reason.
  const uint32_t turn = route_.worker().loop.turn();
  const bool left_over = std::exchange(read_in_turn_, turn) == turn - 1;
  const size_t share = left_over || bursts_ ? kShareDatagrams : 1;
  const int count = route_.worker().received.read_connected(
      socket_.get(), late ? net::ReceiveBatch::kCapacity : share);
  bursts_ = left_over || count > 1;
  if (count < 0) return 0;
  route_.metrics().datagrams_received[Direction::to_client].add(count);
  unanswered_since_ = kNever;
  if (!answered_ || refusing_since_ != kNever) on_answer(route_.worker().received.read_at());
  if (bursts_) look_for_overflow(count);
  return count;
}

void UpstreamSocket::read_errors(Instant now) {
  const size_t refusals = net::take_refusals(socket_.get());
  route_.metrics().drop(metrics::DropReason::upstream_unreachable, refusals);
  if (refusals > 0) on_refusal(now);
}

// A queue that has overflowed cannot be emptied without this being due.
void UpstreamSocket::look_for_overflow(size_t count) {
  for (size_t i = 0; i < count; ++i) {
    unchecked_bytes_ += 2 * route_.worker().received.datagram(i).size() + kKernelBytesPerDatagram;
  }
  if (unchecked_bytes_ < kSmallestQueueBytes) return;
  unchecked_bytes_ = 0;
  route_.metrics().drop(metrics::DropReason::receive_queue_overflow, overflow_.take(socket_.get()));
}

void UpstreamSocket::send(const net::Outgoing& datagram, const net::Origin& origin) {
  if (!socket_) return route_.metrics().drop(metrics::DropReason::session_closed);
  if (!has_options_) set_options();
  if (!unflushed_ && route_.settings().mode == config::Mode::decode) watch_for_silence();
  Buffer& prefix = route_.worker().proxy_header;
  prefix.clear();
  const bool announced = std::exchange(announced_, true);
  if (const config::ProxyHeaders headers = route_.settings().send_proxy_protocol;
      headers == config::ProxyHeaders::every ||
      (headers == config::ProxyHeaders::first && !announced)) {
    net::write_proxy_header(origin, prefix);
  }
  net::SendBatch& batch = route_.upstream_batch();
  if (!std::exchange(unflushed_, true)) batch.aim(socket_.get());
  batch.add(datagram, nullptr, prefix);
}

void UpstreamSocket::flush(Instant now) {
  if (!std::exchange(unflushed_, false)) return;
  net::SendBatch& batch = route_.upstream_batch();
  batch.send();
  const bool failed = batch.take_failure();
  const bool refused = batch.take_refusal();
  if (failed && follow_own_address(now)) return;
  if (refused) on_refusal(now);
}

// Sending from an address that is gone does not always fail. But a link's peer always answers, and
// it follows a session to a new address.
void UpstreamSocket::watch_for_silence() {
  const Instant now = route_.worker().loop.now();
  unanswered_since_ = std::min(unanswered_since_, now);
  if (now - unanswered_since_ >= kAddressCheckGap) follow_own_address(now);
}

// A connected socket keeps the source address that it got first, as after DHCP has replaced it.
bool UpstreamSocket::follow_own_address(Instant now) {
  if (has_own_source() || now < next_address_check_) return false;
  next_address_check_ = now + kAddressCheckGap;
  const std::optional<Ip> best = net::source_towards(upstream_);
  if (!best || *best == source().ip) return false;
  move_to(net::Address(upstream_), now);
  return true;
}

uint64_t UpstreamSocket::prepare_release() {
  if (inode_ != 0 || !socket_) return inode_;
  net::report_errors(socket_.get(), source().ip, false);
  return inode_ = net::socket_inode(socket_.get());
}

Dialling UpstreamSocket::vacate() {
  watch_.reset();
  return {std::move(socket_), upstream_, std::move(source_), answered_, announced_, overflows()};
}

void UpstreamSocket::on_answer(Instant now) {
  answered_ = true;
  report_server_answer(route_, upstream_, now);
  refusing_since_ = kNever;
  if (route_.upstreams().report_answer(upstream_) &&
      route_.log().allows(RouteLog::upstreams, now)) {
    route_.log().print(log::Level::info, "upstream {} answers again", upstream_.text());
  }
}

void UpstreamSocket::on_refusal(Instant now) {
  announced_ = false;
  refusing_since_ = std::min(refusing_since_, now);
  if (now < next_report_) return;
  next_report_ = now + kRefusalReportInterval;
  UpstreamPool& pool = route_.upstreams();
  if (pool.report_refusal(upstream_, now) && route_.log().allows(RouteLog::upstreams, now)) {
    route_.log().print(log::Level::warning, "upstream {} refuses datagrams", upstream_.text());
  }
  if (answered_ || pinned_) return;
  // A session that was never answered has nothing to lose. If all refuse, it waits at its first
  // choice.
  const net::Address other = route_.choose_upstream(client_, now);
  if (other != upstream_) move_to(other, now);
}

net::Dialled UpstreamSocket::pin_to(const net::Address& server) {
  pinned_ = true;
  if (socket_ && upstream_ == server) return {};
  // First, so that the new socket can have the same derived port.
  close();
  net::Dialled dialled = route_.dial(client_, server, source_);
  if (dialled.socket) adopt(std::move(dialled.socket), server);
  return dialled;
}

void UpstreamSocket::close() {
  SNAPRELAY_ASSERT(!unflushed_);
  watch_.reset();
  socket_ = {};
}

void UpstreamSocket::adopt(net::Descriptor socket, const net::Address& upstream) {
  close();
  socket_ = std::move(socket);
  watch_socket();
  upstream_ = upstream;
  overflow_ = net::OverflowCount();
  answered_ = announced_ = false;
  refusing_since_ = kNever;
  next_report_ = {};
  set_options();
}

void UpstreamSocket::move_to(const net::Address& upstream, Instant now) {
  net::Dialled dialled = route_.dial(client_, upstream, source_);
  if (!dialled.socket) return;
  adopt(std::move(dialled.socket), upstream);
  if (route_.log().allows(RouteLog::sessions, now)) {
    route_.log().print(log::Level::info, "{} goes on as {} to {}", client_.text(), source().text(),
                       upstream.text());
  }
}

}  // namespace snaprelay::relay
