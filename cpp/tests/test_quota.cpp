// A container's CPU quota is read from cgroup trees, here laid out in a temporary folder.
#include <filesystem>
#include <fstream>
#include <map>

#include "checks.hpp"
#include "cpu/quota.hpp"

namespace {

using namespace checks;
namespace fs = std::filesystem;
using Files = std::map<std::string, std::string>;

// `files` are below /sys/fs/cgroup.
std::optional<int> quota_of(const std::string& mounts, const std::string& groups,
                            const Files& files) {
  const fs::path root =
      fs::temp_directory_path() / ("pyinterp-quota-" + std::to_string(std::random_device()()));
  const auto write = [&](const std::string& name, const std::string& text) {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  };
  write("proc/self/mountinfo", "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n" + mounts);
  write("proc/self/cgroup", groups);
  for (const auto& [name, text] : files) write("sys/fs/cgroup/" + name, text);
  const std::optional<int> quota = cpu::cpu_quota(root.string());
  fs::remove_all(root);
  return quota;
}

void test_version_2() {
  const std::string mount = "30 22 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw";
  const auto of = [&](const char* text) { return quota_of(mount, "0::/", {{"cpu.max", text}}); };
  check(of("200000 100000") == 2, "a quota of two CPUs");
  check(of("200001 100000") == 3 && of("1000 100000") == 1, "a quota is rounded up");
  check(of("200000 50000") == 4, "the period counts");
  check(of("9223372036854775807 1") > 1024, "a huge quota does not wrap");
  for (const char* text : {"max 100000", "", "100000", "100000 0", "two CPUs"})
    check(!of(text), std::string("'") + text + "' is no quota");

  const auto nested = [&](const char* pod, const char* container) {
    return quota_of(mount, "0::/pods/a/b",
                    {{"pods/a/cpu.max", pod},
                     {"pods/a/b/cpu.max", container},
                     {"pods/other/cpu.max", "100000 100000"},
                     {"pods/a/b/child/cpu.max", "100000 100000"}});
  };
  check(nested("300000 100000", "max 100000") == 3, "a parent's quota holds");
  check(nested("300000 100000", "800000 100000") == 3, "a parent's smaller quota wins");
  check(nested("300000 100000", "200000 100000") == 2, "the group's own smaller quota wins");
  check(!quota_of(mount, "0::/../b", {{"cpu.max", "100000 100000"}}),
        "a process outside the namespace's group has not its quota");
}

void test_version_1() {
  const auto mounts = [](const std::string& top) {
    return "31 22 0:27 " + top + " /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n" +
           "32 22 0:28 " + top + " /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n" +
           "33 22 0:29 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw";
  };
  const auto groups = [](const std::string& path) {
    return "5:cpuset:/elsewhere\n4:cpu,cpuacct:" + path + "\n0::/";
  };
  const auto files = [](const std::string& group, const char* quota) {
    return Files{{"cpu,cpuacct/" + group + "cpu.cfs_quota_us", quota},
                 {"cpu,cpuacct/" + group + "cpu.cfs_period_us", "100000"}};
  };
  check(quota_of(mounts("/"), groups("/a/b"), files("a/b/", "150000")) == 2, "seen from the host");
  check(quota_of(mounts("/"), groups("/a/b"), files("a/", "400000")) == 4, "a parent's quota");
  check(!quota_of(mounts("/"), groups("/a/b"), files("a/b/", "-1")), "-1 is no quota");
  check(quota_of(mounts("/docker/a"), groups("/docker/a"), files("", "200000")) == 2,
        "a container's mount starts at its own group");
  check(quota_of(mounts("/docker/a"), groups("/docker/a/b"), files("b/", "200000")) == 2,
        "a group within a container");
  check(!quota_of(mounts("/docker/a"), groups("/docker/ab"), files("", "200000")),
        "another container's mount");
  check(quota_of(mounts("/a\\134x2db\\040c"), groups("/a\\x2db c"), files("", "200000")) == 2,
        "names are escaped in mountinfo");
}

}  // namespace

int main() {
  test_version_2();
  test_version_1();
  check(!quota_of("", "", {}), "no cgroups, no quota");
  std::printf("%d passed, %d failed\n", passed, failed);
  return failed != 0;
}
