#include "cpu/scratch.hpp"

#include <atomic>

namespace pyinterp::cpu {
namespace {

constexpr std::size_t kKeptBytes = 1 << 20;  // per slot
constexpr std::size_t kKeptSharedBytes = 64 << 20;

// AddressSanitizer sees an overrun only at the end of an allocation, so under it none has room.
#ifdef __SANITIZE_ADDRESS__
constexpr bool kFitsExactly = true;
#else
constexpr bool kFitsExactly = false;
#endif

bool serves(const plan::AlignedBytes& buffer, std::size_t size) {
  return kFitsExactly ? buffer.size() == size : buffer.size() >= size;
}

thread_local std::array<plan::AlignedBytes, Scratch::kSlots> thread_buffers;
// It has no lock, which a forked child could inherit while held.
std::atomic<plan::AlignedBytes*> kept_shared_block{nullptr};

// Long lines start on a cache line, and never a multiple of 1 KB apart, where they would compete
// for a few sets of L1. Short lines stay packed, so that a pass can treat many as one.
std::ptrdiff_t padded(std::ptrdiff_t line_bytes) {
  constexpr std::ptrdiff_t kLine = plan::kCacheLine;
  if (line_bytes <= 8 * kLine) return line_bytes;
  const std::ptrdiff_t aligned = (line_bytes + kLine - 1) / kLine * kLine;
  return aligned % 1024 == 0 ? aligned + kLine : aligned;
}

}  // namespace

Scratch::Scratch() { buffers_.swap(thread_buffers); }

Scratch::~Scratch() {
  for (plan::AlignedBytes& buffer : buffers_) {
    if (buffer.size() > kKeptBytes) buffer = {};
  }
  buffers_.swap(thread_buffers);
}

std::byte* Scratch::bytes(Slot slot, std::size_t size) {
  plan::AlignedBytes& buffer = buffers_[slot];
  if (!serves(buffer, size)) {
    buffer = {};
    buffer = plan::AlignedBytes(kFitsExactly ? size : size + size / 8);
  }
  return buffer.data();
}

Block Scratch::block(Slot slot, const Block& shape, DType dtype, int line_dim) {
  Block block = shape;
  block.dtype = dtype;
  block.byte_swapped = false;
  std::ptrdiff_t stride = item_size(dtype);
  for (int d = block.rank - 1; d >= 0; --d) {
    block.dims[d].stride = stride;
    stride *= block.dims[d].size;
    if (d == line_dim) stride = padded(stride);
  }
  block.data = bytes(slot, static_cast<std::size_t>(stride));
  return block;
}

SharedScratch::~SharedScratch() {
  if (block_ && block_->size() <= kKeptSharedBytes)
    delete kept_shared_block.exchange(block_.release());
}

std::byte* SharedScratch::bytes(std::size_t size) {
  if (!block_) block_.reset(kept_shared_block.exchange(nullptr));
  if (!block_ || !serves(*block_, size)) {
    block_.reset();
    block_ = std::make_unique<plan::AlignedBytes>(size);
  }
  return block_->data();
}

void free_shared_scratch() { delete kept_shared_block.exchange(nullptr); }

}  // namespace pyinterp::cpu
