package dev.holdfast.plugin.family.sriov;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.syntax.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * An entry of pfNames or rootDevices: a PF, and which of its VFs or subfunctions, as in {@code
 * ens1f0#0,2-5}.
 *
 * @param ranges empty for all of them; kept as written, because they are part of the fingerprint
 */
record PortChoice(String port, List<Range> ranges) {
  private static final Pattern ITEM = Pattern.compile("([0-9]{1,10})(?:-([0-9]{1,10}))?");

  /** Both ends are included. */
  record Range(long first, long last) {
    @Override
    public String toString() {
      return first == last ? Long.toString(first) : first + "-" + last;
    }
  }

  /** Reports the first bad range through {@code field}. */
  static Optional<PortChoice> parse(String text, Field field, UnaryOperator<String> readPort) {
    String[] parts = text.split("#", 2);
    String port = readPort.apply(parts[0]);
    List<Range> ranges = new ArrayList<>();
    for (String item : parts.length == 1 ? new String[0] : parts[1].split(",", -1)) {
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
    return Optional.of(new PortChoice(port, List.copyOf(ranges)));
  }

  boolean includes(OptionalInt index) {
    return ranges.isEmpty()
        || index.stream()
            .anyMatch(
                i -> ranges.stream().anyMatch(range -> range.first() <= i && i <= range.last()));
  }

  @Override
  public String toString() {
    return ranges.isEmpty()
        ? port
        : ranges.stream().map(Range::toString).collect(Collectors.joining(",", port + "#", ""));
  }
}
