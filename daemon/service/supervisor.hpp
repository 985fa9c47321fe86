#pragma once

#include <string>

#include "net/descriptor.hpp"

// What the relay tells systemd and gets from it. Without systemd these do nothing.
namespace snaprelay::service::supervisor {

bool present();
/// Lines such as "READY=1".
void notify(const std::string& state);

/// Leaves a parcel in the descriptor store for the next process. A stop, unlike a restart, empties
/// the store. Throws.
void deposit(const net::Descriptor& parcel);
/// Takes the previous process's parcel, if there is one, out of the store.
net::Descriptor withdraw();

}  // namespace snaprelay::service::supervisor
