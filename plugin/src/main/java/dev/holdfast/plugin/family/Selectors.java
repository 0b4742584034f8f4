package dev.holdfast.plugin.family;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.syntax.Field;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads selector values as people write them, and explains selectors that match nothing. */
public final class Selectors {
  private static final Pattern PCI_ID = Pattern.compile("(?:0x)?([0-9a-f]{4})");
  private static final Pattern LINK_TYPE = Pattern.compile("ether|infiniband");

  // The kernel's rule for an interface's name, less the characters that people mean as wildcards.
  private static final Pattern INTERFACE = Pattern.compile("[^\\s/:*?,]{1,15}");
  private static final Pattern DRIVER = Pattern.compile("[^\\s/*?,]([^/*?,]*[^\\s/*?,])?");

  /** modprobe takes a hyphen for an underscore, and a selector does not. */
  private static final Map<String, String> DRIVER_SPELLINGS =
      Map.of(
          "vfio_pci",
          "vfio-pci",
          "virtio_pci",
          "virtio-pci",
          "pci_stub",
          "pci-stub",
          "mlx5-core",
          "mlx5_core",
          "mlx4-core",
          "mlx4_core",
          "igb-uio",
          "igb_uio",
          "uio-pci-generic",
          "uio_pci_generic");

  /** The values that one selector key wants, and those that the node has. */
  public record Comparison(
      String key, Collection<String> wanted, Collection<String> found, boolean matched) {}

  private Selectors() {}

  /** Reads a PCI vendor or device ID as four lower-case hex digits. */
  public static Optional<String> pciId(Field field) {
    String advice = "four hex digits, as \"lspci -n\" shows them";
    return field.text().map(text -> normalize(field, text, PCI_ID, id -> id.group(1), advice));
  }

  public static Optional<String> linkType(Field field) {
    String advice = "\"ether\" or \"infiniband\"";
    return field.text().map(text -> normalize(field, text, LINK_TYPE, Matcher::group, advice));
  }

  public static String interfaceName(Field field, String written) {
    return checked(
        field, written, INTERFACE, "one interface's name of up to 15 characters, with no wildcard");
  }

  public static Optional<String> driver(Field field) {
    return field
        .text()
        .map(written -> {
          String spelling = DRIVER_SPELLINGS.get(written);
          if (spelling != null) {
            warnOfNoMatch(field, written, Text.quote(spelling));
          }
          return checked(field, written, DRIVER, "one driver's name, as \"lspci -k\" shows it");
        });
  }

  /** Returns the value as it is, with a warning if it does not have the form. */
  public static String checked(Field field, String written, Pattern form, String advice) {
    if (!form.matcher(written).matches()) {
      warnOfNoMatch(field, written, advice);
    }
    return written;
  }

  /** For a pool that has devices. A wrong name among right ones would only make it smaller. */
  public static void warnOfAbsent(
      String key, List<String> absent, Collection<String> found, PoolBuilder pool) {
    if (!absent.isEmpty()) {
      pool.warning(
          key
              + " has "
              + Text.some(absent.stream().map(Text::quote).toList(), 4)
              + ", which this node lacks; it has "
              + Text.some(new TreeSet<>(found), 8)
              + ". Correct it, or give nodes that differ a file with a nodeSelector");
    }
  }

  private static void warnOfNoMatch(Field field, String written, String advice) {
    field.warning(Text.quote(written) + " matches nothing; write " + advice);
  }

  /**
   * Returns a value in the kernel's spelling, with a note if it was written in another. A value
   * that does not have the form, in any case, gets a warning and is kept, so that it matches
   * nothing.
   */
  public static String normalize(
      Field field, String written, Pattern form, Function<Matcher, String> spell, String advice) {
    Matcher matcher = form.matcher(written.strip().toLowerCase(Locale.ROOT));
    if (!matcher.matches()) {
      warnOfNoMatch(field, written, advice);
      return written;
    }
    String normal = spell.apply(matcher);
    if (!normal.equals(written)) {
      field.note(
          Text.quote(written)
              + " is read as "
              + Text.quote(normal)
              + "; the replaced plugin matches nothing with it");
    }
    return normal;
  }

  /** Says which keys leave a pool empty. Each line starts with {@code prefix}. */
  public static void explainNoMatch(
      String prefix, List<Comparison> keys, String noun, PoolBuilder pool) {
    for (Comparison key : keys) {
      String line = prefix + wantedAndFound(key.key(), key.wanted(), key.found(), key.matched());
      if (key.matched()) {
        pool.explain(line);
      } else {
        pool.shortfall(line);
      }
    }
    if (keys.stream().allMatch(Comparison::matched)) {
      pool.shortfall(
          prefix
              + "each selector matches some "
              + noun
              + ", but no "
              + noun
              + " matches all of them");
    }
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
