// The steady state allocates nothing. This file replaces operator new for the whole test program.
#include <atomic>
#include <cstdlib>

#include "relay/fixtures.hpp"

#ifndef __has_feature
#define __has_feature(feature) 0
#endif

// A sanitizer's runtime brings its own.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) && \
    !__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer)

namespace {

std::atomic<uint64_t> allocations_by_workers;
thread_local bool is_test_thread = false;

}  // namespace

void* operator new(size_t size_bytes) {
  if (!is_test_thread) ++allocations_by_workers;
  if (void* memory = std::malloc(std::max<size_t>(size_bytes, 1))) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*size_bytes*/) noexcept { std::free(memory); }

namespace snaprelay::relay {
namespace {

/// Housekeeping allocates a few times a second, so it is the quietest stretch that counts.
uint64_t fewest_allocations_in_50_round_trips(const net::Address& entry, Peer& server) {
  is_test_thread = true;
  Peer client;
  std::string frame(300, 'x');
  uint64_t fewest = UINT64_MAX;
  for (int stretch = 0; stretch < 60 && fewest > 0; ++stretch) {
    const uint64_t before = allocations_by_workers;
    for (int i = 0; i < 50; ++i) {
      ++frame[i % 8];
      round_trip(client, entry, server, frame);
    }
    fewest = std::min(fewest, allocations_by_workers - before);
  }
  EXPECT_GT(allocations_by_workers, 0U) << "the count must work";
  return fewest;
}

TEST(Allocations, NoneForForwardedOrDelayedDatagrams) {
  Peer server;
  const Rig rig("forward", server.own(), "impair: {to_client: {delay: 0.1ms}}");
  EXPECT_EQ(fewest_allocations_in_50_round_trips(rig.entry(), server), 0U);
}

TEST(Allocations, NoneForCodedFrames) {
  Peer server;
  const Rig encoder("encode", server.own());
  const Rig decoder("decode", encoder.entry());
  EXPECT_EQ(fewest_allocations_in_50_round_trips(decoder.entry(), server), 0U);
}

}  // namespace
}  // namespace snaprelay::relay

#endif
