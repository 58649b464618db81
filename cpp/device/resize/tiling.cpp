#include "device/resize/tiling.hpp"

#include <algorithm>
#include <span>

#include "device/host/layouts.hpp"
#include "device/resize/jobs.hpp"

namespace pyinterp::device {
namespace {

using Job = ResizeTilesJob;

// A warp then reads one whole cache line of floats.
constexpr std::int64_t kTileChannels = 32;
// That leaves room for eight lines, whose source rows overlap in L1.
constexpr std::int64_t kSnugPitch = Job::kCapacity / 8;
// Each thread then has one batch, which is worth the setting up of a tile.
constexpr std::int64_t kSmallestTile = Job::kThreads * Job::kBatch;

// Parts of about one size, each a multiple of a 32-byte sector of floats where that fits.
int even_part(std::int64_t size, std::int64_t limit) {
  if (size <= limit) return static_cast<int>(size);
  const std::int64_t multiple = limit >= 16 ? 8 : 1;
  const std::int64_t parts = divide_up(size, limit / multiple * multiple);
  return static_cast<int>(round_up(divide_up(size, parts), multiple));
}

// Sets the windows for tiling.width, and returns the length of the longest.
int find_windows(const StageDim& along, Tiling& tiling) {
  const plan::WeightTable<double>& table = along.weights->table;
  tiling.windows = {0};
  tiling.columns.clear();
  tiling.places.clear();
  std::vector<std::int32_t> window;
  std::size_t longest = 1;
  for (std::int64_t first = 0; first < along.target_size; first += tiling.width) {
    const std::int64_t end = std::min(first + tiling.width, along.target_size);
    const std::span taps(table.taps.data() + table.begin[first],
                         table.taps.data() + table.begin[end]);
    window.clear();
    for (const auto& tap : taps) window.push_back(static_cast<std::int32_t>(tap.index));
    std::ranges::sort(window);
    window.erase(std::unique(window.begin(), window.end()), window.end());
    for (const auto& tap : taps) {
      const auto place = std::ranges::lower_bound(window, tap.index) - window.begin();
      tiling.places.push_back(static_cast<std::int32_t>(place));
    }
    tiling.columns.insert(tiling.columns.end(), window.begin(), window.end());
    tiling.windows.push_back(static_cast<std::int32_t>(tiling.columns.size()));
    longest = std::max(longest, window.size());
  }
  return static_cast<int>(longest);
}

}  // namespace

Tiling choose_tiling(const StageDim& along, std::int64_t channels, std::int64_t lines) {
  Tiling tiling{};
  // A window of under four rows of taps would be mostly halo.
  const std::int64_t taps = std::max(along.weights->longest_row, 1);
  tiling.channels =
      even_part(channels, std::clamp<std::int64_t>(Job::kMaxPitch / (4 * taps), 4, kTileChannels));
  const std::int64_t pitch = 4 * taps * tiling.channels <= kSnugPitch ? kSnugPitch : Job::kMaxPitch;
  const std::int64_t room = pitch / tiling.channels;

  const double step =
      std::min(static_cast<double>(along.source_size) / static_cast<double>(along.target_size),
               static_cast<double>(taps));
  const double fitting = static_cast<double>(room - taps) / step + 1;
  tiling.width = even_part(
      along.target_size,
      static_cast<std::int64_t>(std::min(fitting, 1.0 * Job::kMaxPitch / tiling.channels)));
  int window = find_windows(along, tiling);
  // A box can make the step longer than the sizes suggest.
  while (window > room) {
    tiling.width = even_part(along.target_size, tiling.width / 2);
    window = find_windows(along, tiling);
  }
  // A short axis leaves room for more channels.
  const std::int64_t spare = pitch / std::max(window, tiling.width);
  if (spare >= 2 * tiling.channels) tiling.channels = even_part(channels, spare);
  tiling.pitch = window * tiling.channels;
  for (std::int32_t& place : tiling.places) place *= tiling.channels;

  const std::int64_t tiles_in_line =
      divide_up(along.target_size, tiling.width) * divide_up(channels, tiling.channels);
  const std::int64_t line_items = std::max(tiling.pitch, tiling.width * tiling.channels);
  const std::int64_t wanted =
      std::max(lines * tiles_in_line / kGroupsToFillDevice, divide_up(kSmallestTile, line_items));
  const int most =
      std::min(Job::kMaxLines, Job::kCapacity / tiling.pitch / Job::kBatch * Job::kBatch);
  tiling.lines = static_cast<int>(std::min<std::int64_t>(round_up(wanted, Job::kBatch), most));
  return tiling;
}

}  // namespace pyinterp::device
