// How a session impairs datagrams and holds them back.
#include "net/entropy.hpp"
#include "relay/route/route.hpp"
#include "relay/session/session.hpp"

namespace snaprelay::relay {

void Session::start_impairment(Instant now) {
  const config::Impairment& impairment = route_.settings().impairment;
  if (!impairment.applies_to(path_.client.ip)) return impaired_.reset();
  const uint64_t seed =
      impairment.settings.seed ? *impairment.settings.seed : net::entropy<uint64_t>();
  impaired_ =
      std::make_unique<Impaired>(Impaired{{seed, inbound_, now}, {seed, opposite(inbound_), now}});
}

void Session::impair(Direction direction, const net::Outgoing& datagram, Instant now) {
  impair::Decider& decider = direction == inbound_ ? impaired_->inbound : impaired_->outbound;
  const impair::Verdict verdict =
      decider.decide(route_.settings().impairment.settings, datagram.bytes.size(), now);
  if (verdict.drop) {
    // A blackout on a forward route should look like one, and not end the session.
    if (route_.settings().mode == config::Mode::forward) {
      active_at_ = now;
      closing_at_ = kNever;
    }
    return drop(metrics::DropReason::impairment);
  }
  if (verdict.corrupt_bit) {
    link::Workspace& workspace = route_.worker().workspace;
    Buffer damaged = workspace.take_buffer(datagram.bytes.size());
    damaged.assign(datagram.bytes.begin(), datagram.bytes.end());
    verdict.corrupt(damaged);
    pass_at(verdict.release, direction, {damaged, datagram.received_at}, now);
    workspace.give_back(damaged);
  } else {
    pass_at(verdict.release, direction, datagram, now);
  }
  if (verdict.duplicate) pass_at(*verdict.duplicate, direction, {datagram.bytes}, now);
}

void Session::pass_at(Instant release, Direction direction, const net::Outgoing& datagram,
                      Instant now) {
  // One that is due must still not overtake those that were due before it.
  if (release <= now && delayed_.next_release() > now) {
    return direction == inbound_ ? handle(direction, datagram.bytes, now)
                                 : transmit(direction, datagram);
  }
  const bool held = direction == inbound_ ? hold({release, direction, true}, datagram.bytes)
                                          : transmit_at(release, direction, datagram);
  if (!held) drop(metrics::DropReason::delay_queue_full);
}

bool Session::transmit_at(Instant release, Direction direction, const net::Outgoing& datagram) {
  DelayQueue::Ticket ticket{release, direction};
  if (datagram.received_at != kNever) ticket.spent = net::read_clock() - datagram.received_at;
  return hold(ticket, datagram.bytes);
}

bool Session::hold(const DelayQueue::Ticket& ticket, Bytes bytes) {
  return delayed_.push(ticket, bytes, route_.settings().delay_queue_bytes,
                       route_.worker().workspace);
}

void Session::release_next(Instant now) {
  DelayQueue::Held held = delayed_.pop();
  const DelayQueue::Ticket& ticket = held.ticket;
  if (ticket.inbound) {
    handle(ticket.direction, held.bytes, now);
  } else {
    transmit(ticket.direction, {held.bytes, ticket.spent ? now - *ticket.spent : kNever});
  }
  route_.worker().workspace.give_back(held.bytes);
}

}  // namespace snaprelay::relay
