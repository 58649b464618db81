#include "cpu/team_watch.hpp"

#include <atomic>
#include <utility>

#include "cpu/pool.hpp"

namespace pyinterp::cpu {
namespace {

using std::chrono::nanoseconds;

// Our own use keeps the team spinning too, so after a lease we leave it alone for one spin, and see
// whether it stops. A lease lasts this many spins, so that 3% of the time goes without the team.
constexpr int kSpinsPerLease = 32;

// CPU time is counted in ticks of up to 10 ms.
constexpr std::chrono::milliseconds kWindow{50};

std::atomic<const TeamWatch*> last_asked{nullptr};

}  // namespace

bool TeamWatch::should_borrow() {
  const auto used = member_.time();
  // Meeting a member starts a team if there is none, so it takes a reason.
  if (!used) return are_strangers_busy();
  const auto now = Clock::now();
  const bool has_lease = now < lease_end_;
  if (!has_lease && *used - member_time_at_use_ <= longest_spin_) return false;
  if (!member_.is_running()) return false;
  if (!has_lease) lease_end_ = now + kSpinsPerLease * longest_spin_;
  return true;
}

void TeamWatch::note_use(ThreadClock member) {
  member_ = member;
  member_time_at_use_ = member.time().value_or(nanoseconds{});
}

// Whether threads that are not ours used a quarter of a core in a window that has just ended.
bool TeamWatch::are_strangers_busy() {
  const auto now = Clock::now();
  // Another caller's time would count as a stranger's.
  if (last_asked.exchange(this) != this) {
    window_start_ = now;
    strangers_time_at_start_.reset();
  }
  if (now - window_start_ < kWindow) return false;
  const auto others = other_threads_time();
  if (!others) return false;
  const nanoseconds strangers = *others - pool_time();
  const auto window = now - std::exchange(window_start_, now);
  const auto before = std::exchange(strangers_time_at_start_, strangers);
  return before && strangers - *before > window / 4;
}

}  // namespace pyinterp::cpu
