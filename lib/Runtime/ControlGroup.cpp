//===- ControlGroup.cpp - The limits of the process's control group -------===//

#include "subfloor/Runtime/Machine.h"

#include <algorithm>
#include <fstream>
#include <sstream>
#include <vector>

using namespace subfloor::runtime;

using Strings = std::vector<std::string>;

static Strings split(const std::string &text, char separator) {
  Strings parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);)
    parts.push_back(part);
  return parts;
}

/// A file that cannot be read has no lines.
static Strings readLines(const std::string &path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return split(text.str(), '\n');
}

/// Returns 0 where there is no limit: the files say "max" or "-1", or are
/// absent.
static uint64_t readLimit(const std::string &path, unsigned index = 0) {
  Strings lines = readLines(path);
  Strings words = split(lines.empty() ? "" : lines.front(), ' ');
  return index < words.size()
             ? std::max(std::strtoll(words[index].c_str(), nullptr, 10), 0LL)
             : 0;
}

/// A group has only the files of its version and its controllers.
static void applyGroup(const std::string &directory,
                       ControlGroupLimits &limits) {
  for (const char *name : {"/memory.max", "/memory.limit_in_bytes"})
    if (uint64_t bytes = readLimit(directory + name))
      limits.memoryBytes = std::min(limits.memoryBytes, bytes);
  auto applyQuota = [&](uint64_t quota, uint64_t period) {
    if (quota && period)
      limits.numCPUs = std::min(limits.numCPUs, (quota - 1) / period + 1);
  };
  applyQuota(readLimit(directory + "/cpu.max"),
             readLimit(directory + "/cpu.max", 1));
  applyQuota(readLimit(directory + "/cpu.cfs_quota_us"),
             readLimit(directory + "/cpu.cfs_period_us"));
}

/// The table of mounts writes a space as `\040`, and so on.
static std::string unescape(std::string path) {
  for (size_t i = 0; (i = path.find('\\', i)) != std::string::npos; ++i) {
    auto code = std::strtol(path.substr(i + 1, 3).c_str(), nullptr, 8);
    path.replace(i, 4, 1, static_cast<char>(code));
  }
  return path;
}

static bool isListed(const std::string &list, const std::string &name) {
  return ("," + list + ",").find("," + name + ",") != std::string::npos;
}

/// Applies `group` and those of its ancestors that a mount shows. `controllers`
/// names a hierarchy of version 1, and is empty for version 2.
static void applyMount(const std::string &root, const std::string &mount,
                       const std::string &controllers, std::string group,
                       ControlGroupLimits &limits) {
  // The fields are: ID, parent, device, top directory, mount point, ..., type,
  // source and options.
  Strings fields = split(mount, ' ');
  if (fields.size() < 10)
    return;
  const std::string &type = fields[fields.size() - 3];
  if (controllers.empty()
          ? type != "cgroup2"
          : type != "cgroup" || !isListed(fields.back(), controllers))
    return;
  // A container mounts only its own part of the hierarchy.
  std::string top = fields[3] == "/" ? "" : unescape(fields[3]);
  if ((group + "/").rfind(top + "/", 0) != 0 || group.rfind("/..", 0) == 0)
    return;
  group.erase(0, top.size());
  std::string directory = root + unescape(fields[4]);
  for (const std::string &name : split(group + "/", '/'))
    applyGroup(directory.append("/").append(name), limits);
}

ControlGroupLimits
subfloor::runtime::readControlGroupLimits(const std::string &root) {
  ControlGroupLimits limits;
  Strings mounts = readLines(root + "/proc/self/mountinfo");
  // Each line reads "ID:controllers:group".
  for (const std::string &line : readLines(root + "/proc/self/cgroup")) {
    size_t first = line.find(':'), second = line.find(':', first + 1);
    if (second == std::string::npos)
      continue;
    std::string controllers = line.substr(first + 1, second - first - 1);
    if (controllers.empty() || isListed(controllers, "cpu") ||
        isListed(controllers, "memory"))
      for (const std::string &mount : mounts)
        applyMount(root, mount, controllers, line.substr(second + 1), limits);
  }
  return limits;
}
