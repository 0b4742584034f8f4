package dev.holdfast.plugin.family.sriov;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.family.Selectors;
import dev.holdfast.plugin.syntax.Field;
import dev.holdfast.plugin.syntax.Fields;
import dev.holdfast.plugin.syntax.Value;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a pool's {@code selectors}. */
final class SelectorReader {
  private static final Pattern ADDRESS =
      Pattern.compile("([0-9a-f]{4,8}:)?[0-9a-f]{2}:[0-9a-f]{2}\\.[0-7]");
  private static final Pattern NUMBER = Pattern.compile("[0-9]+");
  private static final Pattern P_KEY = Pattern.compile("0x([0-9a-f]{1,4})");

  private final Fields keys;
  private final DeviceType type;
  private final Map<SelectorKey, List<PortChoice>> ports = new EnumMap<>(SelectorKey.class);

  private SelectorReader(Fields keys, DeviceType type) {
    this.keys = keys;
    this.type = type;
  }

  /** The field is one object, or a list of them. */
  static List<Selector> read(Field field, DeviceType type) {
    List<Field> objects = field.value() instanceof Value.Sequence ? field.items() : List.of(field);
    if (objects.isEmpty()) {
      field.error(
          "the list is empty, so the pool selects nothing; add an object, such as {\"pfNames\":"
              + " [\"ens1f0\"]}");
    }
    return objects.stream()
        .flatMap(object -> object.object().stream())
        .map(keys -> new SelectorReader(keys, type).selector())
        .toList();
  }

  /** Warns of a key of the replaced plugin's first format, which its later releases ignore. */
  static void warnIfObsolete(Fields object, String key) {
    object.ignore(key);
    // Not through Fields.get, which would make it a key to suggest for a misspelt one.
    Map<String, Field> entries = object.self().entries();
    entries.forEach((written, field) -> {
      if (written.equalsIgnoreCase(key) && !field.value().isNull()) {
        field.warning("is obsolete here and is ignored, as by the replaced plugin; remove it");
      }
    });
  }

  static String pciAddress(Field field, String written) {
    Function<Matcher, String> withDomain =
        address -> (address.group(1) == null ? "0000:" : "") + address.group();
    return Selectors.normalize(
        field, written, ADDRESS, withDomain, "a PCI address, as in 0000:3b:02.0");
  }

  private static String pKey(Field field, String written) {
    Function<Matcher, String> padded =
        key -> "0x" + "0".repeat(4 - key.group(1).length()) + key.group(1);
    return Selectors.normalize(
        field, written, P_KEY, padded, "0x and four hex digits, as in 0x8001");
  }

  private Selector selector() {
    Map<SelectorKey, Set<String>> wanted = new EnumMap<>(SelectorKey.class);
    for (SelectorKey key : SelectorKey.values()) {
      Optional<Field> field = keys.get(key.key());
      List<String> values = field.map(found -> values(key, found)).orElse(List.of());
      if (!values.isEmpty() && checkApplies(key.appliesTo(type), field.get())) {
        wanted.put(key, new TreeSet<>(values));
      }
    }
    ports.keySet().retainAll(wanted.keySet());
    boolean needVhostNet =
        keys.get("needVhostNet")
            .filter(field ->
                field.flag().orElse(false) && checkApplies(type != DeviceType.ACCELERATOR, field))
            .isPresent();
    warnIfObsolete(keys, "sriovMode");
    keys.rejectUnknownKeys(SriovFamily.LEVELS);
    Selector selector = new Selector(wanted, ports, needVhostNet);
    checkTogether(selector);
    return selector;
  }

  private boolean checkApplies(boolean applies, Field field) {
    if (!applies) {
      field.warning(
          "is ignored, because it does not apply to the deviceType " + type.key() + "; remove it");
    }
    return applies;
  }

  private List<String> values(SelectorKey key, Field field) {
    return switch (key) {
      case VENDORS, DEVICES -> each(field, Selectors::pciId);
      case DRIVERS -> each(field, Selectors::driver);
      case AUX_TYPES, DDP_PROFILES -> each(field, Field::text);
      case ACPI_INDEXES ->
          each(
              field,
              item ->
                  item.text()
                      .map(text ->
                          Selectors.checked(item, text, NUMBER, "a number, as in \"101\"")));
      case PCI_ADDRESSES -> each(field, item -> item.text().map(text -> pciAddress(item, text)));
      case P_KEYS -> each(field, item -> item.text().map(text -> pKey(item, text)));
      case LINK_TYPES -> each(field, Selectors::linkType);
      case PF_NAMES, ROOT_DEVICES -> portChoices(key, field);
      case IS_RDMA -> field.flag().orElse(false) ? List.of("true") : List.of();
      case VDPA_TYPE -> vdpaType(field);
    };
  }

  private static List<String> each(Field list, Function<Field, Optional<String>> reader) {
    return list.items().stream().map(reader).flatMap(Optional::stream).toList();
  }

  private List<String> portChoices(SelectorKey key, Field list) {
    Map<String, PortChoice> choices = new LinkedHashMap<>();
    for (Field item : list.items()) {
      UnaryOperator<String> readPort =
          port ->
              key == SelectorKey.PF_NAMES
                  ? Selectors.interfaceName(item, port)
                  : pciAddress(item, port.toLowerCase(Locale.ROOT));
      item.text()
          .flatMap(text -> PortChoice.parse(text, item, readPort))
          .ifPresent(choice -> {
            // The replaced plugin ignores it, and honouring it would take VFs from other pools.
            if (choices.putIfAbsent(choice.port().toLowerCase(Locale.ROOT), choice) != null) {
              item.warning(
                  "is ignored, because only the first entry for "
                      + Text.quote(choice.port())
                      + " counts; put all its numbers in one entry, as in #0-1,4-5");
            }
          });
    }
    ports.put(key, List.copyOf(choices.values()));
    return choices.values().stream().map(PortChoice::toString).toList();
  }

  private static List<String> vdpaType(Field field) {
    String written = field.text().orElse("");
    if (written.isEmpty()) {
      return List.of();
    }
    if (!written.equals(Vdpa.VHOST) && !written.equals(Vdpa.VIRTIO)) {
      field.warning(Text.quote(written) + " matches nothing; write \"vhost\" or \"virtio\"");
    }
    return List.of(written);
  }

  private void checkTogether(Selector selector) {
    Field self = keys.self();
    if (selector.extras().rdma() && selector.extras().vdpa()) {
      self.error("has both isRdma and vdpaType, which exclude each other; remove one");
    }
    Set<String> auxTypes = selector.wanted(SelectorKey.AUX_TYPES);
    if (type == DeviceType.AUXILIARY && !auxTypes.equals(Set.of(VfLayout.SUBFUNCTION_TYPE))) {
      self.error(
          (auxTypes.isEmpty()
                  ? "auxTypes is missing"
                  : "found the auxTypes "
                      + Text.some(auxTypes.stream().map(Text::quote).toList(), 4))
              + "; an auxNetDevice pool needs \"auxTypes\": [\"sf\"]");
    }
    if (selector.wanted(SelectorKey.LINK_TYPES).size() > 1) {
      self.warning(
          "linkTypes has several values, so a pod cannot know which it gets; use a pool for each");
    }
  }
}
