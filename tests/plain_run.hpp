#pragma once

#include <gtest/gtest.h>

#include <cstdlib>

/// Leaves a test to `./dev test --all` and CI, because it listens beyond loopback or takes long.
#define SKIP_IN_PLAIN_RUN(reason) \
  if (std::getenv("SNAPRELAY_PLAIN_RUN") != nullptr) GTEST_SKIP() << (reason)
