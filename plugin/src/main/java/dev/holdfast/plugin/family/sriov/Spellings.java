package dev.holdfast.plugin.family.sriov;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.family.Selectors;
import dev.holdfast.plugin.syntax.Field;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Brings values to the kernel's spelling. One that cannot be is kept, and matches nothing. */
final class Spellings {
  private static final Pattern ADDRESS =
      Pattern.compile("([0-9a-f]{4,8}:)?[0-9a-f]{2}:[0-9a-f]{2}\\.[0-7]");
  private static final Pattern P_KEY = Pattern.compile("0x[0-9a-f]{1,4}");

  private Spellings() {}

  static String pciAddress(Field field, String written) {
    Matcher address = ADDRESS.matcher(written.strip().toLowerCase(Locale.ROOT));
    if (!address.matches()) {
      field.warning(
          Text.quote(written) + " matches nothing; write a PCI address, as in 0000:3b:02.0");
      return written;
    }
    return Selectors.noted(
        field, written, (address.group(1) == null ? "0000:" : "") + address.group());
  }

  static String pKey(Field field, String written) {
    String key = written.strip().toLowerCase(Locale.ROOT);
    if (!P_KEY.matcher(key).matches()) {
      field.warning(
          Text.quote(written) + " matches nothing; write 0x and four hex digits, as in 0x8001");
      return written;
    }
    return Selectors.noted(field, written, "0x" + "0".repeat(6 - key.length()) + key.substring(2));
  }
}
