// The CPU quota of a container, from Linux's control groups.
#pragma once

#include <optional>
#include <string>

namespace pyinterp::cpu {

// The smallest quota of this process's cgroup and of those above it, v1 or v2, rounded up to whole
// CPUs. `root` goes before every path, and is empty for the real /proc and /sys.
std::optional<int> cpu_quota(const std::string& root);

}  // namespace pyinterp::cpu
