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
constexpr std::int64_t kSnugPitch = Job::kMaxPitch / 2;
// A tile of fewer items is not worth its setting up.
constexpr std::int64_t kSmallestTile = 1024;

// Parts of about one size, each a multiple of a 32-byte sector of floats where that fits.
int even_part(std::int64_t size, std::int64_t limit) {
  if (size <= limit) return static_cast<int>(size);
  const std::int64_t multiple = limit >= 16 ? 8 : 1;
  const std::int64_t parts = divide_up(size, limit / multiple * multiple);
  return static_cast<int>(round_up(divide_up(size, parts), multiple));
}

// Sets the windows for tiling.width. They are made of aligned groups of `grain` columns.
void find_windows(const StageDim& along, int grain, Tiling& tiling) {
  const plan::WeightTable<double>& table = along.weights->table;
  tiling.places.clear();
  std::vector<std::vector<std::int32_t>> windows;
  std::size_t longest = 1;
  for (std::int64_t first = 0; first < along.target_size; first += tiling.width) {
    const std::int64_t end = std::min(first + tiling.width, along.target_size);
    const std::span taps(table.taps.data() + table.begin[first],
                         table.taps.data() + table.begin[end]);
    std::vector<std::int32_t> window;
    for (const auto& tap : taps) window.push_back(static_cast<std::int32_t>(tap.index / grain));
    std::ranges::sort(window);
    window.erase(std::unique(window.begin(), window.end()), window.end());
    for (const auto& tap : taps) {
      const auto group = std::ranges::lower_bound(window, tap.index / grain) - window.begin();
      tiling.places.push_back(static_cast<std::int32_t>(group * grain + tap.index % grain));
    }
    longest = std::max(longest, window.size());
    windows.emplace_back(window.begin(), window.end());
  }
  tiling.window = static_cast<int>(longest) * grain;
  tiling.columns.clear();
  for (std::vector<std::int32_t>& window : windows) {
    window.resize(longest, window.empty() ? 0 : window.back());
    for (const std::int32_t group : window) {
      for (int k = 0; k < grain; ++k) tiling.columns.push_back(group * grain + k);
    }
  }
}

// Whether groups of kRun columns are whole runs, and most of their columns have a tap.
bool has_runs_of_columns(const Lines& lines) {
  const StageDim &along = lines.along, &channels = lines.channels;
  return lines.start_with_runs && along.source_size % kRun == 0 &&
         channels.target_size % kRun != 0 && along.source_stride == channels.target_size &&
         (channels.target_size == 1 || channels.source_stride == 1) &&
         2 * std::ssize(along.weights->table.taps) >= along.source_size;
}

bool has_runs_of_channels(const Lines& lines, int tile_channels) {
  return lines.start_with_runs && lines.along.source_stride % kRun == 0 &&
         lines.channels.source_stride == 1 && lines.channels.target_size % kRun == 0 &&
         tile_channels % kRun == 0;
}

int count_lines(const Lines& lines, const Tiling& tiling) {
  const std::int64_t tiles_in_line = divide_up(lines.along.target_size, tiling.width) *
                                     divide_up(lines.channels.target_size, tiling.channels);
  const std::int64_t line_items = std::max(tiling.pitch, tiling.width * tiling.channels);
  const std::int64_t wanted = std::max(lines.count * tiles_in_line / kGroupsToFillDevice,
                                       divide_up(kSmallestTile, line_items));
  const int most = std::min({Job::kMaxLines, Job::kMaxSourceRows / lines.source_rows,
                             Job::kMaxPitch / tiling.pitch * kRun});
  const int multiple = most >= Job::kBundlesAtOnce * kRun ? Job::kBundlesAtOnce * kRun : kRun;
  return static_cast<int>(
      std::min<std::int64_t>(round_up(wanted, multiple), most / multiple * multiple));
}

}  // namespace

Tiling choose_tiling(const Lines& lines) {
  const StageDim& along = lines.along;
  const std::int64_t channels = lines.channels.target_size;
  Tiling tiling{};
  // A window of under four rows of taps would be mostly halo.
  const std::int64_t taps = std::max(along.weights->longest_row, 1);
  tiling.channels =
      even_part(channels, std::clamp<std::int64_t>(Job::kMaxPitch / (4 * taps), 4, kTileChannels));
  const std::int64_t pitch = 4 * taps * tiling.channels <= kSnugPitch ? kSnugPitch : Job::kMaxPitch;
  const std::int64_t room = pitch / tiling.channels;
  const bool groups_columns =
      has_runs_of_columns(lines) && tiling.channels == channels && kRun * taps <= room;
  const int grain = groups_columns ? kRun : 1;

  const double step =
      std::min(static_cast<double>(along.source_size) / static_cast<double>(along.target_size),
               static_cast<double>(taps * grain));
  const std::int64_t margin = taps + 2 * (grain - 1);
  const double fitting =
      along.source_size <= room
          ? static_cast<double>(along.target_size)
          : static_cast<double>(std::max<std::int64_t>(room - margin, 0)) / step + 1;
  tiling.width = even_part(
      along.target_size,
      static_cast<std::int64_t>(std::min(fitting, 1.0 * Job::kMaxPitch / tiling.channels)));
  find_windows(along, grain, tiling);
  // A box can make the step longer than the sizes suggest.
  while (tiling.window > room) {
    tiling.width = even_part(along.target_size, tiling.width / 2);
    find_windows(along, grain, tiling);
  }
  // A short axis leaves room for more channels.
  const std::int64_t spare = pitch / std::max(tiling.window, tiling.width);
  if (spare >= 2 * tiling.channels) tiling.channels = even_part(channels, spare);
  tiling.pitch = static_cast<int>(round_up(tiling.window * tiling.channels, kRun));
  for (std::int32_t& place : tiling.places) place *= tiling.channels;
  tiling.reads_runs = groups_columns || has_runs_of_channels(lines, tiling.channels);
  tiling.lines = count_lines(lines, tiling);
  return tiling;
}

}  // namespace pyinterp::device
