#include <doctest/doctest.h>

#include <atomic>

#include "helpers/files.hpp"
#include "support/buffer.hpp"
#include "support/processors.hpp"
#include "support/simd.hpp"
#include "support/thread_pool.hpp"

namespace streak::test {
namespace {

// `groups` is what /proc/self/cgroup says. The files are under /sys/fs/cgroup.
size_t quota_of(std::string_view groups, std::initializer_list<std::pair<std::string, std::string_view>> files) {
  const Folder root;
  const auto write = [&](const std::string& name, std::string_view text) {
    create_directories((root / name).parent_path());
    root.write(name, bytes_of(text));
  };
  write("proc/self/cgroup", groups);
  for (const auto& [name, text] : files) write("sys/fs/cgroup/" + name, text);
  return cgroup_processors(root / ".");
}

}  // namespace

TEST_CASE("a buffer serves from its preferred memory whatever fits there") {
  Data preferred(100);
  Buffer buffer{preferred};
  CHECK(buffer.reserve(100).data() == preferred.data());
  CHECK(buffer.reserve(101).data() != preferred.data());
  CHECK(buffer.reserve(3 * MiB).size() == 3 * MiB);
  CHECK(buffer.reserve(1).data() == preferred.data());
}

TEST_CASE("a pool's loop does every index before the first that fails, and throws that one's failure") {
  std::vector<std::atomic<int>> calls(1000);
  const auto work = [&](size_t index, size_t /*thread*/) {
    ++calls[index];
    if (index >= 700) throw std::runtime_error{std::to_string(index)};
  };
  CHECK_THROWS_WITH(ThreadPool{}.for_each(calls.size(), 4, work), "700");
  CHECK(std::all_of(calls.begin(), calls.begin() + 701, [](const auto& count) { return count == 1; }));
  CHECK(calls.back() == 0);
}

TEST_CASE("the CPU quota is the least of the process's cgroup and its parents, in either version") {
  CHECK(quota_of("0::/\n", {{"cpu.max", "250000 100000\n"}}) == 3);
  CHECK(quota_of("0::/a/b\n", {{"a/b/cpu.max", "max 100000\n"}}) == SIZE_MAX);
  CHECK(quota_of("0::/a/b:c\n", {{"a/b:c/cpu.max", "200000 100000\n"}, {"a/cpu.max", "400000 100000\n"}}) == 2);
  CHECK(quota_of("0::/a/b\n", {{"a/b/cpu.max", "800000 100000\n"}, {"a/cpu.max", "50000 100000\n"}}) == 1);
  CHECK(quota_of("0::/host/container\n", {{"cpu.max", "400000 100000\n"}}) == 4);
  CHECK(quota_of("5:cpuset:/b\n4:cpu,cpuacct:/a\n0::/\n", {{"cpu/cpu.cfs_quota_us", "-1\n"},
                                                           {"cpu/cpu.cfs_period_us", "100000\n"},
                                                           {"cpu/a/cpu.cfs_quota_us", "300000\n"},
                                                           {"cpu/a/cpu.cfs_period_us", "100000\n"},
                                                           {"cpu/b/cpu.cfs_quota_us", "1\n"},
                                                           {"cpu/b/cpu.cfs_period_us", "100000\n"}}) == 3);
}

TEST_CASE("a non-temporal copy moves just its bytes, at any alignment") {
  Random random{1};
  for (size_t trial = 0; trial < 200; ++trial) {
    const Data bytes = random.bytes(random.between(0, 9000));
    const Data before(random.between(0, 70));
    Data made(before.size() + bytes.size() + 70);
    copy_non_temporal(bytes, &made[before.size()]);
    REQUIRE(first_difference(made, joined({before, bytes, Data(70)})) == no_difference);
  }
}

}  // namespace streak::test
