#include "cpu/kept_memory.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "cpu/scratch.hpp"
#include "cpu/system.hpp"
#include "plan/limits.hpp"
#include "pyinterp/runtime.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#endif

namespace pyinterp::cpu {
namespace {

constexpr std::size_t kMostKeptBytes = 256 << 20, kMostKeptBlocks = 16;
constexpr std::size_t kSmallestHuge = 4 << 20;          // as in NumPy
constexpr std::size_t kSmallestReclaimable = 32 << 20;  // malloc would never have kept a larger one

// It stands just before the items.
struct Header {
  void* allocation;
  std::size_t capacity;
};
constexpr std::size_t kMargin = plan::kCacheLine + sizeof(Header);

struct KeptBlocks {
  std::mutex mutex;
  Header* blocks[kMostKeptBlocks];  // the oldest first
  std::size_t count = 0, bytes = 0;

  Header* take(std::size_t slot) {
    Header* const block = blocks[slot];
    std::copy(blocks + slot + 1, blocks + count--, blocks + slot);
    bytes -= block->capacity;
    return block;
  }

  void keep_at_most(std::size_t most_blocks, std::size_t most_bytes) {
    while (count > most_blocks || bytes > most_bytes) std::free(take(0)->allocation);
  }
};

// Tells AddressSanitizer, which knows only the allocation, where the items end.
void* items_of(Header* block, std::size_t size) {
  char* const items = reinterpret_cast<char*>(block + 1);
  ASAN_POISON_MEMORY_REGION(
      items, static_cast<char*>(block->allocation) + block->capacity + kMargin - items);
  ASAN_UNPOISON_MEMORY_REGION(items, size);
  return items;
}

}  // namespace

void* allocate_items(std::size_t size) noexcept {
  if (size >= kSmallestKept) {
    KeptBlocks& kept = process_wide<KeptBlocks>();
    const std::lock_guard lock(kept.mutex);
    for (std::size_t slot = kept.count; slot-- > 0;) {
      const std::size_t capacity = kept.blocks[slot]->capacity;
      if (size <= capacity && capacity <= size + size / 8) return items_of(kept.take(slot), size);
    }
    // As much is freed as is taken, so that what is kept never adds to the peak of our arrays.
    kept.keep_at_most(kMostKeptBlocks, kept.bytes - std::min(size, kept.bytes));
  }
  void* const allocation = std::malloc(size + kMargin);
  if (!allocation) return nullptr;
  if (size >= kSmallestHuge) prefer_huge_pages(allocation, size);
  const std::uintptr_t start = reinterpret_cast<std::uintptr_t>(allocation) + kMargin;
  Header* const block = reinterpret_cast<Header*>(start - start % plan::kCacheLine) - 1;
  *block = {allocation, size};
  return items_of(block, size);
}

void release_items(void* items) noexcept {
  if (!items) return;
  Header* const block = static_cast<Header*>(items) - 1;
  const std::size_t size = block->capacity;
  if (size < kSmallestKept || size > kMostKeptBytes) return std::free(block->allocation);
  if (size >= kSmallestReclaimable) let_system_reclaim(items, size);
  KeptBlocks& kept = process_wide<KeptBlocks>();
  const std::lock_guard lock(kept.mutex);
  kept.keep_at_most(kMostKeptBlocks - 1, kMostKeptBytes - size);
  kept.blocks[kept.count++] = block;
  kept.bytes += size;
}

void* reallocate_items(void* items, std::size_t size) noexcept {
  void* const moved = allocate_items(size);
  if (!moved || !items) return moved;
  Header* const block = static_cast<Header*>(items) - 1;
  std::memcpy(moved, items_of(block, block->capacity), std::min(size, block->capacity));
  release_items(items);
  return moved;
}

std::size_t kept_bytes() {
  KeptBlocks& kept = process_wide<KeptBlocks>();
  const std::lock_guard lock(kept.mutex);
  return kept.bytes;
}

}  // namespace pyinterp::cpu

void pyinterp::free_kept_memory() {
  cpu::free_shared_scratch();
  auto& kept = cpu::process_wide<cpu::KeptBlocks>();
  const std::lock_guard lock(kept.mutex);
  kept.keep_at_most(0, 0);
}
