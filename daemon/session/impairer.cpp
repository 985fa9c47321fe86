#include "session/impairer.hpp"

namespace snaprelay::session {

Impairer::Passed Impairer::pass(const Datagram& datagram, const impair::Settings& settings,
                                Workspace& workspace, Instant now) {
  const impair::Verdict verdict =
      deciders_[datagram.direction].decide(settings, datagram.bytes.size(), now);
  if (verdict.drop) return {};
  Passed passed;
  passed.copies[passed.count++] = {datagram, verdict.release};
  if (verdict.corrupt_bit) {
    const std::span<uint8_t> damaged = workspace.keep_copy(datagram.bytes);
    verdict.corrupt(damaged);
    passed.copies[0].datagram.bytes = damaged;
  }
  if (verdict.duplicate) passed.copies[passed.count++] = {datagram, *verdict.duplicate};
  return passed;
}

}  // namespace snaprelay::session
