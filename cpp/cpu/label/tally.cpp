#include "cpu/label/tally.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include "cpu/item_bits.hpp"

namespace pyinterp::cpu {

using plan::Label;
using plan::LabelKey;

// Open addressing. It is mostly empty, because a collision costs a mispredicted branch.
struct Tally::Table {
  static constexpr std::size_t kSlotsPerEntry = 8, kFirstEntries = 256, kKeptEntries = 1 << 14;

  struct Entry {
    LabelKey key;
    Label label;
    double weight;
    std::size_t slot;
  };
  std::vector<Entry> entries;
  std::vector<std::uint32_t> slots;  // 0, or the number of an entry from 1 on
  std::size_t count = 0;
  int shift = 0;

  static Table& of_this_thread() {
    thread_local Table table;
    if (table.entries.empty()) table.resize(kFirstEntries);
    return table;
  }

  std::size_t find(LabelKey key) const {
    const auto bits = static_cast<std::uint64_t>(key);
    std::size_t slot = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15 >> shift;
    while (slots[slot] && entries[slots[slot] - 1].key != key) slot = (slot + 1) & (~0ull >> shift);
    return slot;
  }

  [[gnu::noinline]] void resize(std::size_t capacity) {
    std::vector<std::uint32_t> larger(capacity * kSlotsPerEntry);
    entries.resize(capacity);
    slots.swap(larger);
    shift = 64 - std::countr_zero(slots.size());
    for (std::uint32_t e = 0; e < count; ++e) slots[entries[e].slot = find(entries[e].key)] = e + 1;
  }

  void add(LabelKey key, Label label, double weight) {
    const std::size_t slot = find(key);
    if (slots[slot]) {
      entries[slots[slot] - 1].weight += weight;
      return;
    }
    entries[count++] = {key, label, weight, slot};
    slots[slot] = static_cast<std::uint32_t>(count);
    if (count == entries.size()) resize(2 * count);
  }

  void clear() {
    for (; count > 0; --count) slots[entries[count - 1].slot] = 0;
  }

  // A run of equal items is looked up once.
  template <class Item>
  void add_taps(const plan::LabelRules& rules, const std::byte* items, const LabelTap* taps,
                const LabelTap* end, double weight, bool byte_swapped) {
    const auto item_at = [items](const LabelTap* tap) {
      Item item;
      std::memcpy(&item, items + tap->offset, sizeof item);
      return item;
    };
    while (taps != end) {
      const Item item = item_at(taps);
      double sum = taps->weight;
      while (++taps != end && item_at(taps) == item) sum += taps->weight;
      const Label label = byte_swapped ? __builtin_bswap64(item) : plan::label_of(item);
      add(rules.key(label), label, sum * weight);
    }
  }
};

Tally::Tally(const plan::LabelRules& rules) : rules_(rules), table_(Table::of_this_thread()) {}

Tally::~Tally() {
  table_.clear();
  if (table_.entries.size() > Table::kKeptEntries) table_ = {};
}

void Tally::add(Label label, double weight) { table_.add(rules_.key(label), label, weight); }

void Tally::add_taps(const std::byte* items, const LabelTap* taps, std::ptrdiff_t count,
                     double weight, bool byte_swapped) {
  with_item_bits(rules_.item_size, [&]<class Item>(Item) {
    table_.add_taps<Item>(rules_, items, taps, taps + count, weight, byte_swapped);
  });
}

Label Tally::elect(double fill_weight) {
  if (fill_weight > 0 && !rules_.has_foreign_fill()) {
    add(rules_.fill, fill_weight);
    fill_weight = 0;
  }
  Table::Entry *const first = table_.entries.data(), *const last = first + table_.count;
  const double fill_standing = rules_.standing(rules_.fill_is_nan, fill_weight);
  double most = fill_standing;
  for (Table::Entry* entry = first; entry != last; ++entry) {
    entry->weight = rules_.standing(rules_.is_nan(entry->key), entry->weight);
    most = std::max(most, entry->weight);
  }
  const double tied = most * plan::kTiedShare;
  const Table::Entry* winner = nullptr;
  for (const Table::Entry* entry = first; entry != last; ++entry) {
    if (entry->weight >= tied && (!winner || entry->key < winner->key)) winner = entry;
  }
  const bool fill_wins =
      !winner || (fill_standing >= tied && rules_.fill_wins_tie_with(winner->key));
  const Label result = fill_wins ? rules_.fill_result : winner->label;
  table_.clear();
  return result;
}

}  // namespace pyinterp::cpu
