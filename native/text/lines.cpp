#include "text/lines.h"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <vector>

#include "runtime/memory.h"

namespace tensomics {
namespace {

constexpr int32_t kAbsent = -1;

// Open addressing over line numbers: several times faster than a map with a node for each line.
class LineTable {
 public:
  explicit LineTable(std::string_view text) : text_(text), starts_(count_lines(text) + 1) {
    line_starts(text, starts_);
    slots_.resize(std::bit_ceil(2 * starts_.size()));
  }

  // Calls visit(index, line, hash). Lines keep their line feed, so none is the start of another.
  template <typename Visit>
  void for_each_line(std::string_view text, const Cancellation& cancellation, const Visit& visit) {
    // Hashing a batch ahead hides the wait for its slots.
    std::array<std::pair<std::string_view, uint32_t>, 32> batch;
    for (size_t index = 0; !text.empty();) {
      cancellation.check();
      size_t count = 0;
      for (; count < batch.size() && !text.empty(); ++count) {
        const std::string_view line = text.substr(0, text.find('\n') + 1);
        const auto hash = static_cast<uint32_t>(std::hash<std::string_view>()(line));
        __builtin_prefetch(&slot_at(hash));
        batch[count] = {line, hash};
        text.remove_prefix(line.size());
      }
      // So does a look ahead at the lines that they are likely to equal.
      for (const auto& [line, hash] : std::span(batch).first(count)) {
        const Slot& slot = slot_at(hash);
        if (slot.hash == hash && slot.index != kAbsent)
          __builtin_prefetch(&text_[starts_[slot.index]]);
      }
      for (size_t i = 0; i < count; ++i) visit(index++, batch[i].first, batch[i].second);
    }
  }

  // The index of the first equal line, or kAbsent.
  int32_t find(std::string_view line, uint32_t hash) { return slot_of(line, hash).index; }

  // Takes the table's own lines in turn, and returns the index of the first equal one.
  int32_t add(size_t index, std::string_view line, uint32_t hash) {
    Slot& slot = slot_of(line, hash);
    if (slot.index == kAbsent) slot = {static_cast<int32_t>(index), hash};
    return slot.index;
  }

 private:
  struct Slot {
    int32_t index = kAbsent;
    uint32_t hash = 0;
  };

  Slot& slot_at(size_t at) { return slots_[at & (slots_.size() - 1)]; }

  // The slot that holds this line, or the empty one where it belongs.
  Slot& slot_of(std::string_view line, uint32_t hash) {
    for (size_t at = hash;; ++at) {
      Slot& slot = slot_at(at);
      if (slot.index == kAbsent) return slot;
      if (slot.hash == hash && text_.substr(starts_[slot.index]).starts_with(line)) return slot;
    }
  }

  std::string_view text_;
  std::vector<int32_t> starts_;
  std::vector<Slot> slots_;
};

}  // namespace

TENSOMICS_VECTORIZED size_t count_lines(std::string_view text) {
  size_t lines = 0;
  for (size_t i = 0; i < text.size(); ++i) lines += text[i] == '\n' ? 1 : 0;
  return lines;
}

void line_starts(std::string_view text, std::span<int32_t> starts) {
  require(text.size() <= INT32_MAX, "less than 2 GiB of IDs");
  require(starts.size() == count_lines(text) + 1, "one start more than there are lines");
  starts[0] = 0;
  for (size_t line = 1; line < starts.size(); ++line) {
    starts[line] = static_cast<int32_t>(text.find('\n', starts[line - 1]) + 1);
  }
}

TENSOMICS_VECTORIZED bool has_plain_lines(std::string_view text) {
  const auto is_visible = [](unsigned char c) { return c > ' ' && c <= '~'; };
  uint8_t flawed = !text.empty() && !is_visible(text.front());
  for (size_t i = 1; i < text.size(); ++i) {
    const uint8_t ends_line = (text[i] == '\n') & (text[i - 1] != '\n');
    flawed |= !is_visible(text[i]) & !ends_line;
  }
  return flawed == 0;
}

void match_lines(std::string_view wanted, std::string_view among, std::span<int32_t> positions,
                 const Cancellation& cancellation) {
  for (const std::string_view text : {wanted, among}) {
    require(text.size() <= INT32_MAX, "less than 2 GiB of IDs");
    require(text.empty() || text.back() == '\n', "a line feed after the last line");
  }
  require(positions.size() == count_lines(wanted), "one position for each line");
  LineTable table(among);
  const bool with_itself = wanted.data() == among.data() && wanted.size() == among.size();
  table.for_each_line(among, cancellation, [&](size_t index, std::string_view line, uint32_t hash) {
    const int32_t first = table.add(index, line, hash);
    if (with_itself) positions[index] = first;
  });
  if (with_itself) return;
  table.for_each_line(wanted, cancellation,
                      [&](size_t index, std::string_view line, uint32_t hash) {
                        positions[index] = table.find(line, hash);
                      });
}

void sort_lines(std::string_view text, std::span<int32_t> order, const Cancellation& cancellation) {
  constexpr size_t kComparisonsPerCheck = 1 << 16;
  require(order.size() == count_lines(text), "one place for each line");
  std::vector<std::pair<std::string_view, int32_t>> lines(order.size());
  for (size_t i = 0; i < lines.size(); ++i) {
    lines[i] = {text.substr(0, text.find('\n')), static_cast<int32_t>(i)};
    text.remove_prefix(lines[i].first.size() + 1);
  }
  size_t comparisons = 0;
  std::sort(lines.begin(), lines.end(), [&](const auto& a, const auto& b) {
    if (++comparisons % kComparisonsPerCheck == 0) cancellation.check();
    return a < b;
  });
  for (size_t i = 0; i < lines.size(); ++i) order[i] = lines[i].second;
}

}  // namespace tensomics
