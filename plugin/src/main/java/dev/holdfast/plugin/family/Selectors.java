package dev.holdfast.plugin.family;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.syntax.Field;
import java.util.Collection;
import java.util.Locale;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** Reads the selector values that more than one family has, as people write them. */
public final class Selectors {
  private static final Pattern PCI_ID = Pattern.compile("[0-9a-f]{4}");

  private Selectors() {}

  /**
   * A PCI vendor or device ID as four lower-case hex digits. One that cannot be is kept, and
   * matches nothing.
   */
  public static Optional<String> pciId(Field field) {
    return field
        .text()
        .map(written -> {
          String id = written.strip().toLowerCase(Locale.ROOT).replaceFirst("^0x", "");
          if (!PCI_ID.matcher(id).matches()) {
            field.warning(
                Text.quote(written)
                    + " matches nothing; write four hex digits, as \"lspci -n\" shows them");
            return written;
          }
          return noted(field, written, id);
        });
  }

  public static Optional<String> linkType(Field field) {
    return field
        .text()
        .map(written -> {
          String type = written.strip().toLowerCase(Locale.ROOT);
          if (!type.equals("ether") && !type.equals("infiniband")) {
            field.warning(
                Text.quote(written) + " matches nothing; write \"ether\" or \"infiniband\"");
            return written;
          }
          return noted(field, written, type);
        });
  }

  /**
   * Gives {@code clean}, with a note if the replaced plugin would not have understood {@code
   * written}.
   */
  public static String noted(Field field, String written, String clean) {
    if (!clean.equals(written)) {
      field.note(
          Text.quote(written)
              + " is read as "
              + Text.quote(clean)
              + "; the replaced plugin matches nothing with it");
    }
    return clean;
  }

  /** The line that sets a selector's wanted values beside the node's. */
  public static String wantedAndFound(
      String key, Collection<String> wanted, Collection<String> found, boolean matched) {
    SortedSet<String> present = new TreeSet<>(found);
    present.remove("");
    return key
        + (matched ? " matches" : " matches nothing")
        + ": wanted "
        + Text.some(wanted, 16)
        + "; the node has "
        + (present.isEmpty() ? "none" : Text.some(present, 16));
  }
}
