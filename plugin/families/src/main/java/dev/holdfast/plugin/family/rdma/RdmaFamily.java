package dev.holdfast.plugin.family.rdma;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.model.DeviceListSize;
import dev.holdfast.plugin.family.Family;
import dev.holdfast.plugin.family.FamilyOptions;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.family.PoolFields;
import dev.holdfast.plugin.syntax.Field;
import dev.holdfast.plugin.syntax.Fields;
import dev.holdfast.plugin.syntax.KeyLevels;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the config of k8s-rdma-shared-dev-plugin. */
public record RdmaFamily(FamilyOptions options) implements Family {
  private static final KeyLevels LEVELS =
      new KeyLevels(
          new KeyLevels.Level(
              "at the top of the file", List.of("configList"), List.of("periodicUpdateInterval")),
          new KeyLevels.Level(
              "in a pool, beside its selectors",
              List.of("selectors", "devices"),
              List.of("resourceName", "resourcePrefix", "rdmaHcaMax", "linkHealth", "minAdapters")),
          new KeyLevels.Level(
              "in a pool's selectors",
              Stream.of(RdmaSelector.values()).map(RdmaSelector::key).toList(),
              List.of()));

  private static final int MAX_ADAPTERS = 1024;
  private static final Pattern NAME = Pattern.compile("[a-zA-Z0-9_]+");

  @Override
  public String key() {
    return "configList";
  }

  @Override
  public List<PoolDefinition> pools(String file, Fields top) {
    List<PoolDefinition> pools = new ArrayList<>();
    // Any interval but 0 is met, since the host is scanned every few seconds.
    Optional<Integer> interval =
        top.get("periodicUpdateInterval").flatMap(field -> field.number(0, Integer.MAX_VALUE));
    boolean rescans = !interval.equals(Optional.of(0));
    for (Field entry : PoolFields.entries(top, key())) {
      entry.object().flatMap(pool -> pool(pool, rescans, pools)).ifPresent(pools::add);
    }
    top.warnOfUnknownKeys(LEVELS);
    return pools;
  }

  private Optional<RdmaPool> pool(Fields pool, boolean rescans, List<PoolDefinition> earlier) {
    Field self = pool.self();

    Optional<ResourceName> name =
        PoolFields.readName(pool, "rdma", NAME, "letters, digits and underscores");
    name.flatMap(mine ->
            earlier.stream().filter(other -> other.name().name().equals(mine.name())).findFirst())
        .ifPresent(other ->
            self.error(
                "resourceName "
                    + Text.quote(other.name().name())
                    + " is already used at "
                    + other.location()
                    + "; rename one of the pools"));
    Optional<Integer> slots = pool.get("rdmaHcaMax").flatMap(RdmaFamily::slots);
    Map<RdmaSelector, List<String>> selectors = selectors(pool);
    boolean linkHealth = pool.flag("linkHealth");
    int minAdapters =
        pool.get("minAdapters").flatMap(field -> field.number(0, MAX_ADAPTERS)).orElse(0);
    PoolFields.warnOfAllocationPolicy(pool);
    pool.warnOfUnknownKeys(LEVELS);
    return name.filter(_ -> !self.hasErrors())
        .map(valid ->
            new RdmaPool(
                valid,
                self.at(),
                slots.orElse(0),
                slots.equals(Optional.of(0)),
                selectors,
                linkHealth,
                Math.max(1, minAdapters),
                // A pool that kept its first adapters could never fall below the minimum.
                rescans || minAdapters > 0,
                options));
  }

  private static Optional<Integer> slots(Field field) {
    Optional<Integer> slots = field.number(0, Integer.MAX_VALUE);
    if (slots.orElse(0) > DeviceListSize.MAX_NUMBERED) {
      field.error(
          "found "
              + slots.orElseThrow()
              + ", whose list would pass the kubelet's limit of 4 MiB; use at most "
              + DeviceListSize.MAX_NUMBERED);
    }
    return slots;
  }

  private static Map<RdmaSelector, List<String>> selectors(Fields pool) {
    Map<RdmaSelector, List<String>> selectors = new EnumMap<>(RdmaSelector.class);
    Optional<Field> selectorsField = pool.get("selectors");
    selectorsField
        .flatMap(Field::object)
        .ifPresent(keys -> {
          for (RdmaSelector selector : RdmaSelector.values()) {
            selectors.put(selector, keys.list(selector.key(), selector::read));
          }
          // The replaced plugin's README shows this key here, where it filters nothing.
          String advice = "write ifNames for interface names, or deviceIDs for PCI IDs";
          keys.get("devices").ifPresent(field -> field.error("is not a selector; " + advice));
          keys.rejectUnknownKeys(LEVELS);
        });
    selectors.values().removeIf(List::isEmpty);
    Optional<Field> devicesField = pool.get("devices");
    List<String> devices =
        devicesField.map(Field::items).orElse(List.of()).stream()
            .flatMap(item -> RdmaSelector.IF_NAMES.read(item).stream())
            .toList();
    boolean malformed =
        Stream.concat(selectorsField.stream(), devicesField.stream()).anyMatch(Field::hasErrors);
    if (!devices.isEmpty() && !selectors.isEmpty()) {
      pool.self()
          .error("has both devices and selectors; move the names in devices to selectors.ifNames");
    } else if (!devices.isEmpty()) {
      selectors.put(RdmaSelector.IF_NAMES, devices);
    } else if (selectors.isEmpty() && !malformed) {
      pool.self().error("selects nothing; add selectors, such as {\"ifNames\": [\"ib0\"]}");
    }
    return selectors;
  }
}
