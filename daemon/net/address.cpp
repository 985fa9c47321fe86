#include "net/address.hpp"

#include "base/hash.hpp"
#include "net/entropy.hpp"

namespace snaprelay::net {

static_assert(std::has_unique_object_representations_v<Path>);

SecretHash::SecretHash() : seed_(entropy<uint64_t>()) {}

size_t SecretHash::operator()(const Ip& ip) const { return hash_bytes(ip.bytes, seed_); }

size_t SecretHash::operator()(const Path& path) const { return hash_bytes(path.bytes(), seed_); }

}  // namespace snaprelay::net
