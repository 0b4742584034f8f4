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

/** The replaced plugin reads an unquoted value one way in a file and another in a flag. */
enum Scalars {
  IN_FILE,
  IN_FLAG;

  private static final Pattern HEX_ID = Pattern.compile("(0[xX])?0*([0-9a-fA-F]{1,4})");

  Optional<String> text(Field field) {
    return this == IN_FLAG ? field.literal() : field.text();
  }

  /** For {@code count} and {@code limit}, where 0 means 1. */
  static int atLeastOne(Optional<Field> field) {
    if (field.isEmpty()) {
      return 1;
    }
    OptionalLong number = number(field.get());
    if (number.isEmpty()) {
      field
          .get()
          .error(
              "found "
                  + field.get().value().describe()
                  + "; write a whole number from 1 up, without quotes");
    }
    return Math.clamp(number.orElse(1), 1, Integer.MAX_VALUE);
  }

  /** The digits as written, in hex, and then the replaced plugin's reading if that is another. */
  List<Integer> usbId(Field field) {
    Optional<String> written = field.literal();
    if (written.isEmpty()) {
      return List.of(0);
    }
    Optional<Integer> meant = hex(written.get().strip());
    Optional<Integer> peers = peerUsbId(field, written.get());
    List<Integer> readings = Stream.concat(meant.stream(), peers.stream()).distinct().toList();
    if (readings.isEmpty()) {
      field.error(
          "found "
              + field.value().describe()
              + "; write four hex digits in quotes, as lsusb shows them");
      return List.of(0);
    }
    String quoted = Text.quote(UsbDevice.hex(readings.getFirst()));
    if (readings.size() > 1) {
      field.warning(
          "the unquoted "
              + Text.shorten(written.get(), 40)
              + " matches both "
              + quoted
              + ", as written, and "
              + Text.quote(UsbDevice.hex(readings.getLast()))
              + ", as the replaced plugin reads it; write the one you mean, in quotes");
    } else if (peers.isEmpty()) {
      field.note(
          Text.quote(written.get())
              + " is read as "
              + quoted
              + "; the replaced plugin needs it written so");
    }
    return readings;
  }

  /** Empty for any serial. A flag's unquoted 007 reaches the replaced plugin as 7. */
  List<String> serial(Field field) {
    String written = text(field).orElse("");
    OptionalLong number = number(field);
    String peers = number.isPresent() ? Long.toString(number.getAsLong()) : written;
    if (written.isEmpty() || peers.equals(written)) {
      return written.isEmpty() ? List.of() : List.of(written);
    }
    field.warning(
        "unquoted, this matches both "
            + Text.quote(written)
            + ", as written, and "
            + Text.quote(peers)
            + ", as the replaced plugin reads it; write the one you mean, in quotes");
    return List.of(written, peers);
  }

  private Optional<Integer> peerUsbId(Field field, String written) {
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
        int radix = text.charAt(1) == 'x' ? 16 : text.charAt(1) == 'o' ? 8 : 2;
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
