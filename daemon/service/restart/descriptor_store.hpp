#pragma once

#include "net/descriptor.hpp"

// systemd keeps descriptors for a service while it restarts.
namespace snaprelay::service::descriptor_store {

/// Leaves a parcel in the descriptor store for the next process. A stop, unlike a restart, empties
/// the store. Throws.
void deposit(const net::Descriptor& parcel);
/// Takes the previous process's parcel, if there is one, out of the store.
net::Descriptor withdraw();

}  // namespace snaprelay::service::descriptor_store
