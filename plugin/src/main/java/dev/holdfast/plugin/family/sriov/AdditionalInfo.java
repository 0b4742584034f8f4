package dev.holdfast.plugin.family.sriov;

import dev.holdfast.plugin.syntax.Field;
import java.util.Map;
import java.util.TreeMap;

/** A pool's {@code additionalInfo}: text for the container, by PCI address or for all ("*"). */
record AdditionalInfo(Map<String, Map<String, String>> byAddress) {
  private static final String ALL = "*";

  static AdditionalInfo read(Field field) {
    Map<String, Map<String, String>> byAddress = new TreeMap<>();
    field
        .entries()
        .forEach((key, entry) -> {
          Map<String, String> values = new TreeMap<>();
          if (!entry.value().isNull()) {
            entry
                .entries()
                .forEach((name, value) ->
                    values.put(name, value.value().isNull() ? "" : value.text().orElse("")));
          }
          byAddress.put(key.equals(ALL) ? key : Spellings.pciAddress(entry, key), values);
        });
    return new AdditionalInfo(byAddress);
  }

  Map<String, String> of(String address) {
    Map<String, String> values = new TreeMap<>(byAddress.getOrDefault(ALL, Map.of()));
    values.putAll(byAddress.getOrDefault(address, Map.of()));
    return values;
  }
}
