#pragma once

#include <string>

// What the relay tells systemd. Without systemd these do nothing.
namespace snaprelay::service::supervisor {

bool present();
/// Lines such as "READY=1".
void notify(const std::string& state);

}  // namespace snaprelay::service::supervisor
