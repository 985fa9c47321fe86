#include "relay/route/handshake_impairment.hpp"

#include <cstring>
#include <type_traits>

#include "net/entropy.hpp"

namespace snaprelay::relay {
namespace {

static_assert(std::is_trivially_copyable_v<Arrival>);

/// Sequences, spikes and blackouts count from a session's start, which is where a handshake is.
impair::Settings conditions_at_start(const impair::Settings& settings) {
  impair::Step step = settings.steps.front();
  for (impair::Conditions* conditions : {&step.to_client, &step.to_server}) {
    for (impair::Spell* spell : {&conditions->spike, &conditions->blackout}) {
      if (spell->length < spell->every) *spell = {};
    }
  }
  return {.seed = settings.seed, .steps = {step}};
}

}  // namespace

void HandshakeImpairment::receive(const Arrival& arrival, Instant now) {
  if (!route_.settings().impairment.applies_to(arrival.path.client.ip)) {
    return handler_(arrival, now);
  }
  impair(Direction::to_server, arrival, now);
}

void HandshakeImpairment::send(Bytes packet, const net::Path& path) {
  if (!route_.settings().impairment.applies_to(path.client.ip)) {
    return route_.send_to_client({packet}, path);
  }
  impair(Direction::to_client, {packet, path}, route_.worker().loop.now());
}

void HandshakeImpairment::impair(Direction direction, const Arrival& arrival, Instant now) {
  const impair::Settings& settings = route_.settings().impairment.settings;
  if (!impairer_ || settings != configured_) {
    configured_ = settings;
    at_start_ = conditions_at_start(settings);
    impairer_.emplace(settings.seed ? *settings.seed : net::entropy<uint64_t>(), now);
  }
  session::Workspace& workspace = route_.worker().workspace;
  workspace.reset_outcome();
  const auto passed = impairer_->pass({direction, arrival.datagram}, at_start_, workspace, now);
  if (passed.count == 0) return route_.metrics().drop(metrics::DropReason::impairment);
  for (const session::Impairer::Copy& copy : passed) {
    Buffer entry(sizeof arrival);
    std::memcpy(entry.data(), &arrival, sizeof arrival);
    Writer(entry).raw(copy.datagram.bytes);
    if (!delayed_.push({direction, entry}, copy.release, session::DelayQueue::Next::handle,
                       route_.settings().delay_queue_bytes, workspace.link)) {
      route_.metrics().drop(metrics::DropReason::delay_queue_full);
    }
  }
  route_.worker().loop.timers().set(*this, delayed_.next_release());
}

void HandshakeImpairment::on_deadline(Instant now) {
  while (delayed_.next_release() <= now) {
    session::DelayQueue::Held held = delayed_.pop();
    Arrival arrival;
    std::memcpy(&arrival, held.storage.data(), sizeof arrival);
    arrival.datagram = held.datagram.bytes.subspan(sizeof arrival);
    arrival.at = held.release;
    if (held.datagram.direction == Direction::to_server) {
      handler_(arrival, now);
    } else {
      route_.send_to_client({arrival.datagram}, arrival.path);
    }
    route_.worker().workspace.link.give_back(held.storage);
  }
  route_.worker().loop.timers().set(*this, delayed_.next_release());
}

}  // namespace snaprelay::relay
