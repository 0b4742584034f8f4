package dev.holdfast.plugin.family.generic;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.host.UsbDevice;
import dev.holdfast.plugin.syntax.Field;
import dev.holdfast.plugin.syntax.Value;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads single values as the replaced plugin does, which differs between a file and a flag. */
enum Scalars {
  IN_FILE,
  IN_FLAG;

  private static final Pattern HEX_ID = Pattern.compile("(0[xX])?0*([0-9a-fA-F]{1,4})");

  Optional<String> text(Field field) {
    return this == IN_FLAG ? field.literal() : field.text();
  }

  /** For {@code count} and {@code limit}, where 0 means 1. */
  static int atLeastOne(Optional<Field> field) {
    return field.map(Scalars::atLeastOne).orElse(1);
  }

  private static int atLeastOne(Field field) {
    OptionalLong number = number(field);
    if (number.isEmpty()) {
      field.error(
          "found " + field.value().describe() + "; write a whole number from 1 up, without quotes");
    }
    return Math.clamp(number.orElse(1), 1, Integer.MAX_VALUE);
  }

  /** Returns the digits read as hex, and then the replaced plugin's value if that differs. */
  List<Integer> usbId(Field field) {
    Optional<String> written = field.literal();
    if (written.isEmpty()) {
      return List.of(0);
    }
    Optional<Integer> asWritten = hex(written.get().strip());
    Optional<Integer> asReplacedPlugin = replacedPluginsUsbId(field, written.get());
    List<Integer> ids =
        Stream.concat(asWritten.stream(), asReplacedPlugin.stream()).distinct().toList();
    if (ids.isEmpty()) {
      field.error(
          "found "
              + field.value().describe()
              + "; write four hex digits in quotes, as lsusb shows them");
      return List.of(0);
    }
    String quoted = Text.quote(UsbDevice.hex(ids.getFirst()));
    if (ids.size() > 1) {
      field.warning(
          "the unquoted "
              + Text.shorten(written.get(), 40)
              + " matches both "
              + quoted
              + ", as written, and "
              + Text.quote(UsbDevice.hex(ids.getLast()))
              + ", as the replaced plugin reads it; write the one you mean, in quotes");
    } else if (asReplacedPlugin.isEmpty()) {
      field.note(
          Text.quote(written.get())
              + " is read as "
              + quoted
              + "; the replaced plugin needs it written so");
    }
    return ids;
  }

  /** Empty for any serial. A flag's unquoted 007 reaches the replaced plugin as 7. */
  List<String> serial(Field field) {
    String written = text(field).orElse("");
    OptionalLong number = number(field);
    String asReplacedPlugin = number.isPresent() ? Long.toString(number.getAsLong()) : written;
    if (written.isEmpty() || asReplacedPlugin.equals(written)) {
      return written.isEmpty() ? List.of() : List.of(written);
    }
    field.warning(
        "unquoted, this matches both "
            + Text.quote(written)
            + ", as written, and "
            + Text.quote(asReplacedPlugin)
            + ", as the replaced plugin reads it; write the one you mean, in quotes");
    return List.of(written, asReplacedPlugin);
  }

  private Optional<Integer> replacedPluginsUsbId(Field field, String written) {
    if (!isNumber(field)) {
      return hex(written).filter(_ -> !written.toLowerCase(Locale.ROOT).startsWith("0x"));
    }
    return number(field).stream()
        .boxed()
        .findFirst()
        .flatMap(number -> hex(this == IN_FLAG ? Long.toString(number) : Long.toHexString(number)));
  }

  private static Optional<Integer> hex(String text) {
    Matcher digits = HEX_ID.matcher(text);
    return digits.matches() ? Optional.of(Integer.parseInt(digits.group(2), 16)) : Optional.empty();
  }

  private static boolean isNumber(Field field) {
    return field.value() instanceof Value.Scalar scalar && scalar.kind() == Value.Kind.NUMBER;
  }

  /** What Go's YAML makes of an unquoted number, if that is whole and not negative. */
  private static OptionalLong number(Field field) {
    if (!isNumber(field)) {
      return OptionalLong.empty();
    }
    String text =
        field
            .literal()
            .orElseThrow()
            .replace("_", "")
            .toLowerCase(Locale.ROOT)
            .replaceFirst("^\\+", "");
    try {
      if (text.matches("0[xob].*")) {
        int radix =
            switch (text.charAt(1)) {
              case 'x' -> 16;
              case 'o' -> 8;
              default -> 2;
            };
        return OptionalLong.of(Long.parseLong(text.substring(2), radix));
      }
      if (text.matches("0[0-7]*|[1-9][0-9]*")) {
        return OptionalLong.of(Long.parseLong(text, text.startsWith("0") ? 8 : 10));
      }
      // 0781 is not octal and 12e1 has an exponent, so both are floats.
      double value = Double.parseDouble(text);
      return value >= 0 && value < 1e15 && value == Math.rint(value)
          ? OptionalLong.of((long) value)
          : OptionalLong.empty();
    } catch (NumberFormatException e) {
      return OptionalLong.empty();
    }
  }
}
