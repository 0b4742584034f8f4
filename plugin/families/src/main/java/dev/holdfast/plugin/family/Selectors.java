package dev.holdfast.plugin.family;

import dev.holdfast.common.text.Spelling;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.syntax.Field;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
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

  private static final int MAX_SHOWN = 8;
  private static final int MAX_COMPARED = 4;

  /** One key of a selector, with the values that it wants and those that a device has. */
  public record Key<D>(
      String name,
      Collection<String> wanted,
      Predicate<D> matches,
      Function<D, List<String>> values) {
    private List<String> valuesOf(Collection<D> devices) {
      return devices.stream().flatMap(device -> values.apply(device).stream()).toList();
    }
  }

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
              + shown(absent, found)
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

  /**
   * Says which keys leave a pool empty, and what the devices have that all other keys match. Each
   * line starts with {@code prefix}.
   */
  public static <D> void explainNoMatch(
      String prefix,
      List<Key<D>> keys,
      Collection<D> devices,
      Function<D, String> label,
      PoolBuilder pool) {
    boolean blamed = false;
    for (Key<D> key : keys) {
      List<D> rest =
          devices.stream()
              .filter(device ->
                  keys.size() > 1
                      && keys.stream()
                          .allMatch(other -> other.equals(key) || other.matches().test(device)))
              .toList();
      boolean matched = devices.stream().anyMatch(key.matches());
      String verdict =
          !matched
              ? " matches nothing"
              : rest.isEmpty() ? " matches" : " matches only other devices";
      String line =
          prefix
              + key.name()
              + verdict
              + ": "
              + wantedAndFound(key.wanted(), key.valuesOf(devices));
      if (!rest.isEmpty()) {
        line +=
            "; the other keys match "
                + label.apply(rest.getFirst())
                + (rest.size() == 1
                    ? ", which has "
                    : " and " + (rest.size() - 1) + " more, which have ")
                + shown(key.wanted(), key.valuesOf(rest));
      }
      if (matched && rest.isEmpty()) {
        pool.explain(line);
      } else {
        pool.shortfall(line);
        blamed = true;
      }
    }
    if (!blamed) {
      pool.shortfall(prefix + "each key matches some device, but no device matches all of them");
    }
  }

  /** Sets the values that a config wants beside those that the node has. */
  public static String wantedAndFound(Collection<String> wanted, Collection<String> found) {
    return "wanted "
        + Text.some(wanted.stream().map(Text::quote).toList(), MAX_SHOWN)
        + "; the node has "
        + shown(wanted, found);
  }

  /** If there are more values than fit, those with the fewest typos come first. */
  private static String shown(Collection<String> wanted, Collection<String> found) {
    Map<String, Integer> typos = new TreeMap<>();
    found.forEach(value -> typos.put(value, 0));
    typos.remove("");
    if (typos.size() > MAX_SHOWN) {
      typos.replaceAll((value, _) ->
          wanted.stream()
              .limit(MAX_COMPARED)
              .mapToInt(each -> Spelling.distance(each, value))
              .min()
              .orElse(0));
    }
    List<String> values =
        typos.entrySet().stream()
            .sorted(Map.Entry.comparingByValue())
            .map(Map.Entry::getKey)
            .toList();
    return values.isEmpty() ? "none" : Text.some(values, MAX_SHOWN);
  }
}
