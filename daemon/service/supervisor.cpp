#include "service/supervisor.hpp"

#include <systemd/sd-daemon.h>

#include <cstdlib>

namespace snaprelay::service::supervisor {

bool present() { return std::getenv("NOTIFY_SOCKET") != nullptr; }

void notify(const std::string& state) { sd_notify(0, state.c_str()); }

}  // namespace snaprelay::service::supervisor
