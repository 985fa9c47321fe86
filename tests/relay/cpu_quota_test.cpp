#include "relay/cpu_quota.hpp"

#include <gtest/gtest.h>

#include <fstream>

namespace snaprelay::relay {
namespace {

struct CpuQuota : testing::Test {
  CpuQuota() { root = mkdtemp((testing::TempDir() + "cgroups-XXXXXX").data()); }
  ~CpuQuota() override { std::filesystem::remove_all(root); }

  void write(const std::string& path, const std::string& text) const {
    std::filesystem::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text << '\n';
  }

  std::filesystem::path root;
};

TEST_F(CpuQuota, TheTightestOfAGroupAndThoseAboveItHolds) {
  write("proc/self/cgroup", "0::/games.slice/snaprelay.service");
  write("sys/fs/cgroup/games.slice/snaprelay.service/cpu.max", "max 100000");
  EXPECT_EQ(cpu_quota(root), std::nullopt);
  write("sys/fs/cgroup/games.slice/cpu.max", "125000 50000");
  EXPECT_EQ(cpu_quota(root), 2.5);
  write("sys/fs/cgroup/games.slice/snaprelay.service/cpu.max", "50000 100000");
  EXPECT_EQ(cpu_quota(root), 0.5);
}

TEST_F(CpuQuota, AContainerOnVersionOneSeesItsGroupAsTheTop) {
  write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/1f2e\n0::/");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1");
  EXPECT_EQ(cpu_quota(root), std::nullopt);
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "300000");
  EXPECT_EQ(cpu_quota(root), 3);
}

}  // namespace
}  // namespace snaprelay::relay
