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

/// Enough to fill the buffer pools, and for the link to settle on its references and its MTU.
constexpr int kWarmUpRoundTrips = 1000;
constexpr int kCountedRoundTrips = 2000;
/// A lane reviews its choice after 512 frames and after 2,048 more, so once among those counted.
/// Each of its 24 samples allocates, and so does each step, which may take a turn of the loop.
constexpr int64_t kReviewRoundTrips = 24 + 8;

/// Counts over the whole run. Each worker's housekeeping allocates, whatever the traffic, and
/// `excused` more round trips may.
void expect_no_allocation_by_traffic(const net::Address& entry, Peer& server, int workers,
                                     int64_t excused) {
  is_test_thread = true;
  Peer client;
  std::string frame(300, 'x');
  const auto count_allocating = [&](int round_trips) {
    int allocating = 0;
    for (int i = 0; i < round_trips; ++i) {
      const uint64_t before = allocations_by_workers;
      ++frame[i % 8];
      round_trip(client, entry, server, frame);
      allocating += allocations_by_workers != before;
    }
    return allocating;
  };
  ASSERT_GT(count_allocating(kWarmUpRoundTrips), 0) << "the count must work";
  const auto began = std::chrono::steady_clock::now();
  const int allocating = count_allocating(kCountedRoundTrips);
  const int64_t housekeepings =
      1 + (std::chrono::steady_clock::now() - began) / (Relay::kHeartbeatInterval / 2);
  EXPECT_LE(allocating, workers * housekeepings + excused);
}

TEST(Allocations, NoneForForwardedOrDelayedDatagrams) {
  Peer server;
  const Rig rig("forward", server.own(), "impair: {to_client: {delay: 0.1ms}}");
  expect_no_allocation_by_traffic(rig.entry(), server, 1, 0);
}

TEST(Allocations, NoneForCodedFrames) {
  Peer server;
  const Rig encoder("encode", server.own());
  const Rig decoder("decode", encoder.entry());
  expect_no_allocation_by_traffic(decoder.entry(), server, 2, 2 * kReviewRoundTrips);
}

}  // namespace
}  // namespace snaprelay::relay

#endif
