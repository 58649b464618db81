#include "cpu/quota.hpp"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <limits>
#include <sstream>
#include <vector>

namespace pyinterp::cpu {
namespace {

std::vector<std::string> split(std::istream&& text, char separator) {
  std::vector<std::string> parts;
  for (std::string part; std::getline(text, part, separator);) parts.push_back(part);
  return parts;
}

bool lists_cpu(const std::string& controllers) {
  return ("," + controllers + ",").find(",cpu,") != std::string::npos;
}

// mountinfo writes a space or a backslash as three octal digits: systemd's names have the latter.
std::string unescaped(std::string path) {
  for (auto at = path.find('\\'); at != std::string::npos && at + 3 < path.size();
       at = path.find('\\', at + 1)) {
    const int code = (path[at + 1] - '0') * 64 + (path[at + 2] - '0') * 8 + path[at + 3] - '0';
    path.replace(at, 4, 1, static_cast<char>(code));
  }
  return path;
}

// With a slash at its end. Each line of the file is "number:controllers:path".
std::string own_group(const std::string& root, bool is_v2) {
  for (const std::string& line : split(std::ifstream(root + "/proc/self/cgroup"), '\n')) {
    const auto first = line.find(':') + 1, last = line.find(':', first);
    if (last == std::string::npos) continue;
    if (is_v2 ? first == last : lists_cpu(line.substr(first, last - first)))
      return line.substr(last + 1) + (line.ends_with('/') ? "" : "/");
  }
  return "";
}

// No quota is written "max" in v2, and -1 in v1.
std::optional<int> quota_in(const std::string& folder, bool is_v2) {
  std::int64_t quota = 0, period = 0;
  if (is_v2) {
    std::ifstream(folder + "cpu.max") >> quota >> period;
  } else {
    std::ifstream(folder + "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return {};
  return std::min<std::int64_t>((quota - 1) / period + 1, std::numeric_limits<int>::max());
}

}  // namespace

std::optional<int> cpu_quota(const std::string& root) {
  std::optional<int> smallest;
  for (const std::string& line : split(std::ifstream(root + "/proc/self/mountinfo"), '\n')) {
    // "id parent device top folder options [tags] - type source controllers"
    const std::vector<std::string> fields = split(std::istringstream(line), ' ');
    if (fields.size() < 10) continue;
    const std::string& type = fields[fields.size() - 3];
    const bool is_v2 = type == "cgroup2";
    if (!is_v2 && !(type == "cgroup" && lists_cpu(fields.back()))) continue;

    // A container's mount shows only the groups from `top` down.
    const std::string top = fields[3] == "/" ? "/" : unescaped(fields[3]) + "/";
    const std::string group = own_group(root, is_v2);
    if (!group.starts_with(top) || group.find("/../") != std::string::npos) continue;
    const std::string below = group.substr(top.size() - 1);
    for (auto end = below.find('/'); end != std::string::npos; end = below.find('/', end + 1)) {
      const auto quota = quota_in(root + unescaped(fields[4]) + below.substr(0, end + 1), is_v2);
      if (quota) smallest = std::min(*quota, smallest.value_or(*quota));
    }
  }
  return smallest;
}

}  // namespace pyinterp::cpu
