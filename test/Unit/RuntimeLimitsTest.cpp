//===- RuntimeLimitsTest.cpp - Control groups, in fake file trees ---------===//

#include "subfloor/Runtime/Machine.h"

#include "gtest/gtest.h"

#include <filesystem>
#include <fstream>

using namespace subfloor::runtime;

namespace {

class ControlGroups : public testing::Test {
protected:
  void SetUp() override { ASSERT_TRUE(mkdtemp(root.data())); }
  void TearDown() override { std::filesystem::remove_all(root); }

  void write(const std::string &name, const std::string &text) {
    std::filesystem::path path = root + name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text << "\n";
  }

  void expectLimits(uint64_t memoryBytes, uint64_t numCPUs) {
    ControlGroupLimits limits = readControlGroupLimits(root);
    EXPECT_EQ(limits.memoryBytes, memoryBytes);
    EXPECT_EQ(limits.numCPUs, numCPUs);
  }

  std::string root = testing::TempDir() + "subfloor-XXXXXX";
};

} // namespace

TEST_F(ControlGroups, MayBeAbsent) { expectLimits(UINT64_MAX, UINT64_MAX); }

TEST_F(ControlGroups, Version2TakesTheTightestAncestor) {
  write("/proc/self/cgroup", "0::/jobs/a:b");
  write("/proc/self/mountinfo",
        "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
        "30 20 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw,nsdelegate");
  write("/cg/jobs/other/memory.max", "1");
  write("/cg/jobs/a:b/memory.max", "max");
  write("/cg/jobs/a:b/cpu.max", "max 100000");
  expectLimits(UINT64_MAX, UINT64_MAX);
  write("/cg/jobs/a:b/memory.max", "9000");
  write("/cg/jobs/a:b/cpu.max", "250000 100000");
  expectLimits(9000, 3);
  write("/cg/jobs/memory.max", "8000");
  write("/cg/cpu.max", "1000 100000");
  expectLimits(8000, 1);
}

TEST_F(ControlGroups, Version1HasAGroupForEachController) {
  write("/proc/self/cgroup",
        "5:cpuset:/b\n4:memory:/a/b\n2:cpu,cpuacct:/c\n0::/");
  write("/proc/self/mountinfo",
        "31 20 0:27 / /cg/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
        "32 20 0:28 / /cg/memory rw - cgroup cgroup rw,memory");
  write("/cg/memory/a/b/memory.limit_in_bytes", "9223372036854771712");
  write("/cg/memory/a/memory.limit_in_bytes", "7000");
  write("/cg/memory/c/memory.limit_in_bytes", "1");
  write("/cg/cpu/c/cpu.cfs_period_us", "50000");
  write("/cg/cpu/c/cpu.cfs_quota_us", "-1");
  expectLimits(7000, UINT64_MAX);
  write("/cg/cpu/c/cpu.cfs_quota_us", "100000");
  expectLimits(7000, 2);
}

TEST_F(ControlGroups, AContainerMountsItsOwnPart) {
  write("/proc/self/cgroup", "4:memory:/pods/one/task");
  write("/proc/self/mountinfo",
        "32 20 0:28 /pods/on /wrong rw - cgroup cgroup rw,memory\n"
        "33 20 0:28 /pods/one /my\\040cg rw - cgroup cgroup rw,memory");
  write("/wrong/memory.limit_in_bytes", "1");
  write("/my cg/memory.limit_in_bytes", "6000");
  expectLimits(6000, UINT64_MAX);
  write("/my cg/task/memory.limit_in_bytes", "5000");
  expectLimits(5000, UINT64_MAX);
}
