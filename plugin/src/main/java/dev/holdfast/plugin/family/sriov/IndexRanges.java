package dev.holdfast.plugin.family.sriov;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.syntax.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** VF or subfunction numbers, written as in {@code 0,2-5}. */
record IndexRanges(List<Range> ranges) {
  private static final Pattern ITEM = Pattern.compile("([0-9]{1,10})(?:-([0-9]{1,10}))?");

  /** Both ends count. */
  record Range(long first, long last) {}

  /** Reports the first bad item through {@code field}. */
  static Optional<IndexRanges> parse(String text, Field field) {
    List<Range> ranges = new ArrayList<>();
    for (String item : text.split(",", -1)) {
      Matcher numbers = ITEM.matcher(item);
      if (!numbers.matches()) {
        field.error(
            "found "
                + Text.quote(item)
                + " after the #; write numbers and ranges without spaces, as in #0,2-5");
        return Optional.empty();
      }
      long first = Long.parseLong(numbers.group(1));
      long last = numbers.group(2) == null ? first : Long.parseLong(numbers.group(2));
      if (last < first) {
        field.error("the range " + Text.quote(item) + " is empty; write the lower number first");
        return Optional.empty();
      }
      ranges.add(new Range(first, last));
    }
    return Optional.of(new IndexRanges(List.copyOf(ranges)));
  }

  boolean contains(long index) {
    for (Range range : ranges) {
      if (range.first() <= index && index <= range.last()) {
        return true;
      }
    }
    return false;
  }

  @Override
  public String toString() {
    return ranges.stream()
        .map(range -> range.first() + (range.last() == range.first() ? "" : "-" + range.last()))
        .collect(Collectors.joining(","));
  }
}
