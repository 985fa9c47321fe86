#include "connect/tunnel.hpp"

#include <algorithm>
#include <csignal>
#include <tuple>

#include "client/failure.hpp"
#include "client/results.hpp"

namespace snaprelay::connect {
namespace {

using namespace std::chrono_literals;

/// As many as a flow reads from the server, so that neither direction starves the other.
constexpr int kMaxGameDatagramsPerTurn = 64;
/// Bounds how long closing takes while the game still sends.
constexpr int kMaxTurnsAtClose = 64;
/// The status changes with time alone, as when a handshake goes unanswered.
constexpr Duration kLongestWait = 250ms;
/// The server is about to end an unused session this old, and might drop its first datagram.
constexpr Duration kUnusedFlowLifetime = session::Session::kUnsettledIdleTimeout - 1s;

void add_totals(snaprelay_stats& sum, const Flow& flow) {
  const link::Endpoint& link = flow.session().link();
  const snaprelay_stats own = client::to_c_stats(link.stats());
  sum.repair |= own.repair;
  sum.connections += link.generation();
  using Stats = snaprelay_stats;
  for (const auto field :
       {&Stats::frames_sent, &Stats::frames_lost, &Stats::frames_received, &Stats::packets_received,
        &Stats::packets_missing, &Stats::packets_dropped, &Stats::resends,
        &Stats::payload_bytes_sent, &Stats::payload_bytes_received, &Stats::wire_bytes_sent,
        &Stats::wire_bytes_received, &Stats::frames_repaired, &Stats::frames_rebuilt,
        &Stats::repair_bytes_sent, &Stats::repair_bytes_received}) {
    sum.*field += own.*field;
  }
}

/// A player's flow counts for more than a browser's query, and then the one used last.
bool matters_less(const Flow& a, const Flow& b) {
  return std::tuple(a.session().settled(), a.last_used_at()) <
         std::tuple(b.session().settled(), b.last_used_at());
}

/// The game's signals are for the game's own threads.
void block_signals() {
#ifndef _WIN32
  sigset_t all;
  sigfillset(&all);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&all, fault);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
#endif
}

}  // namespace

Tunnel::Tunnel(session::Settings settings, const Address& listen, ServerLocator server)
    : settings_(std::move(settings)), local_(listen.ip), server_(std::move(server)) {
  const Address& target = server_.current();
  const bool is_itself =
      listen.port == target.port &&
      (listen.ip == target.ip ||
       (listen.ip.is_wildcard() && client::UdpSocket::source_for(target) == target.ip));
  client::require(!is_itself && local_.bind(listen), SNAPRELAY_ERROR_LISTEN);
  port_ = static_cast<uint16_t>(local_.local_address().port);
  poller_.add(local_);
  // The player learns of a refusal while the game still loads, and its first datagram need not
  // wait.
  open_flow(read_clock());
  thread_ = std::thread([this] { run(); });
}

Tunnel::~Tunnel() {
  stopping_ = true;
  poller_.wake();
  thread_.join();
}

Tunnel::Report Tunnel::report() const {
  const std::lock_guard lock(report_mutex_);
  return report_;
}

void Tunnel::run() {
  block_signals();
  while (!stopping_) {
    const int result = client::guarded([&] {
      turn();
      wait();
      return SNAPRELAY_OK;
    });
    if (result == SNAPRELAY_OK) continue;
    // Memory or sockets have run out. The flows that are open go on, and the failure shows.
    const std::lock_guard lock(report_mutex_);
    report_.status = result;
  }
  // A game that quits has just sent its own goodbye.
  client::guarded([&] {
    for (int i = 0; i < kMaxTurnsAtClose && read_game(); ++i) continue;
    for (Flow& flow : flows_) flow.close(read_clock());
    return SNAPRELAY_OK;
  });
}

void Tunnel::turn() {
  for (Flow& flow : flows_) flow.advance(room_);
  publish(read_clock());
  remove_ended_flows();
  read_game();
}

void Tunnel::wait() {
  const Instant now = read_clock();
  Instant deadline = now + kLongestWait;
  for (const Flow& flow : flows_) deadline = std::min(deadline, flow.session().next_deadline());
  if (deadline > now) poller_.wait(deadline - now);
  follow_server(read_clock());
}

bool Tunnel::read_game() {
  for (int i = 0; i < kMaxGameDatagramsPerTurn; ++i) {
    const std::optional<client::UdpSocket::Datagram> datagram = local_.receive(room_);
    if (!datagram) return false;
    const Instant now = read_clock();
    flow_of(datagram->sender, now).send(*datagram, now);
  }
  return true;
}

Flow& Tunnel::flow_of(const Address& game, Instant now) {
  for (Flow& flow : flows_) {
    if (flow.game() == game) return flow;
  }
  for (Flow& flow : flows_) {
    if (!flow.game() && now - flow.last_used_at() < kUnusedFlowLifetime) return flow;
  }
  return open_flow(now);
}

Flow& Tunnel::open_flow(Instant now) {
  if (flows_.size() == kMaxFlows) {
    std::min_element(flows_.begin(), flows_.end(), matters_less)->close(now);
    remove_ended_flows();
  }
  return flows_.emplace_back(context_, server_.current(), now);
}

void Tunnel::follow_server(Instant now) {
  const auto is_connected = [&](const Flow& flow) {
    return flow.status(now) == SNAPRELAY_CONNECTED;
  };
  if (std::any_of(flows_.begin(), flows_.end(), is_connected)) {
    server_.on_answer();
  } else if (status_ == SNAPRELAY_SILENT) {
    server_.on_silence(now);
    for (Flow& flow : flows_) flow.move_to(server_.current());
  }
  // Until the server has let us in, a flow keeps asking, so that the status stays true.
  if (flows_.empty() && status_ != SNAPRELAY_CLOSED) open_flow(now);
}

void Tunnel::remove_ended_flows() {
  for (const Flow& flow : flows_) {
    if (flow.ended()) add_totals(earlier_, flow);
  }
  flows_.remove_if([](const Flow& flow) { return flow.ended(); });
}

const Flow* Tunnel::main_flow() const {
  return flows_.empty() ? nullptr : &*std::max_element(flows_.begin(), flows_.end(), matters_less);
}

void Tunnel::publish(Instant now) {
  const Flow* flow = main_flow();
  if (flow == nullptr) return;
  // A new try does not hide why the last one failed.
  const int status = flow->status(now);
  const bool failing = status_ == SNAPRELAY_SILENT || status_ < 0;
  if (flow->ended()) {
    if (status_ == SNAPRELAY_CONNECTED) status_ = SNAPRELAY_CLOSED;
  } else if (status != SNAPRELAY_CONNECTING || !failing) {
    status_ = status;
  }

  Report report{status_, earlier_};
  for (const Flow& each : flows_) add_totals(report.stats, each);
  const session::Report own = flow->session().report(now);
  report.stats.rtt_us = client::to_us(own.stats.rtt);
  report.stats.jitter_us = client::to_us(own.stats.jitter);
  report.stats.playout_delay_us = client::to_us(own.dejitter_delay);
  report.stats.repair = own.stats.repairing;
  report.stats.encrypted = own.encrypted;
  const std::lock_guard lock(report_mutex_);
  report_ = report;
}

}  // namespace snaprelay::connect
