#include "link/server_end.hpp"

#include <utility>

#include "link/acceptor.hpp"

namespace snaprelay::link {

ServerEnd::ServerEnd(const Settings& settings, Workspace& workspace, Observer& observer,
                     const SavedEnd& saved)
    : End(Direction::to_client, settings, workspace, observer), id_(saved.id) {
  if (saved.session) switch_to(connect(saved.session->agreement, saved.session->counters));
}

#ifdef SNAPRELAY_SODIUM
std::optional<Refusal> ServerEnd::accept(Acceptor& acceptor, Bytes packet, Instant now) {
  const std::optional<Hello> hello = read_hello(packet);
  if (!hello) return Refusal::version;
  for (const Answer* answer : {&current_answer_, &candidate_answer_}) {
    if (answer->welcome.empty() || answer->nonce != hello->nonce) continue;
    reporter_.resend(ResendReason::handshake);
    owed_answer_ = answer;
    return std::nullopt;
  }
  if (!handshakes_.take(now)) return Refusal::full;

  Answer answer{hello->nonce, {}};
  const auto outcome = acceptor.answer(*hello, settings_, id_, answer.welcome);
  if (const Refusal* refusal = std::get_if<Refusal>(&outcome)) return *refusal;
  reporter_.stats.wire_bytes_received += packet.size();
  const bool first = !connection_ || connection_->closed();
  Answer& slot = first ? current_answer_ : candidate_answer_;
  slot = std::move(answer);
  owed_answer_ = &slot;
  if (first) {
    switch_to(connect(std::get<Agreement>(outcome)));
  } else {
    candidate_ = connect(std::get<Agreement>(outcome));
  }
  return std::nullopt;
}
#endif

void ServerEnd::send_frame(Bytes frame, Instant sent_at, Instant now) {
  if (!connection_) return reporter_.drop(DropReason::handshake_queue);
  connection_->send_frame(frame, sent_at, now);
}

Received ServerEnd::handle_session_packet(Bytes packet, Instant arrived_at, Instant now) {
  if (const auto opened = open(packet)) return connection_->handle(*opened, arrived_at, now);
  const auto opened = candidate_ ? candidate_->open(packet) : std::nullopt;
  if (!opened) return reject();
  switch_to(std::move(candidate_));
  current_answer_ = std::exchange(candidate_answer_, {});
  owed_answer_ = nullptr;
  return connection_->handle(*opened, arrived_at, now);
}

// Hellos come through accept(), once the acceptor has checked their cookie.
void ServerEnd::handle_handshake_packet(Bytes /*packet*/, Instant /*now*/) {
  reporter_.drop(DropReason::bad_handshake);
}

bool ServerEnd::poll(Instant now) {
  if (const Answer* answer = std::exchange(owed_answer_, nullptr)) {
    workspace_.packet = answer->welcome;
    return true;
  }
  return connection_ && connection_->poll(now);
}

Instant ServerEnd::next_deadline() const {
  if (owed_answer_) return Instant{};
  return connection_ ? connection_->next_deadline() : kNever;
}

void ServerEnd::update(const Settings& settings) {
  settings_ = settings;
  if (connection_) connection_->update(settings);
  if (candidate_) candidate_->update(settings);
}

SavedEnd ServerEnd::save() const { return {.server = true, .id = id_, .session = save_session()}; }

size_t ServerEnd::memory_bytes() const {
  return (connection_ ? connection_->memory_bytes() : 0) +
         (candidate_ ? candidate_->memory_bytes() : 0);
}

}  // namespace snaprelay::link
