// The memory of results, and of the arrays between stages.
//
// Touching fresh pages costs several times more than a resize, and malloc hands large blocks back
// to the system eagerly. So a few are kept for later arrays.
#pragma once

#include <cstddef>

namespace pyinterp::cpu {

inline constexpr std::size_t kSmallestKept = 64 << 10;  // malloc reuses smaller blocks well

// As malloc, realloc and free, but items start on a cache line.
void* allocate_items(std::size_t size) noexcept;
void* reallocate_items(void* items, std::size_t size) noexcept;
void release_items(void* items) noexcept;

std::size_t kept_bytes();

}  // namespace pyinterp::cpu
