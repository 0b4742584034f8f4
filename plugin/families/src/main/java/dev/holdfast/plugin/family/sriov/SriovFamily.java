package dev.holdfast.plugin.family.sriov;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.core.model.Grant;
import dev.holdfast.plugin.family.Family;
import dev.holdfast.plugin.family.FamilyOptions;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.family.PoolFields;
import dev.holdfast.plugin.syntax.Field;
import dev.holdfast.plugin.syntax.Fields;
import dev.holdfast.plugin.syntax.KeyLevels;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the config of sriov-network-device-plugin. */
public record SriovFamily(FamilyOptions options, DdpTool ddpTool) implements Family {
  static final KeyLevels LEVELS =
      new KeyLevels(
          new KeyLevels.Level("at the top of the file", List.of("resourceList"), List.of()),
          new KeyLevels.Level(
              "in a pool, beside its selectors",
              List.of("selectors", "deviceType"),
              List.of(
                  "resourceName",
                  "resourcePrefix",
                  "excludeTopology",
                  "additionalInfo",
                  "allowDefaultRoute",
                  "linkHealth",
                  PoolFields.ALLOCATION_POLICY)),
          new KeyLevels.Level(
              "in a pool's selectors",
              Stream.of(SelectorKey.values()).map(SelectorKey::key).toList(),
              List.of("needVhostNet")));

  private static final Pattern NAME = Pattern.compile("[a-zA-Z0-9_-]+");

  @Override
  public String key() {
    return "resourceList";
  }

  @Override
  public List<PoolDefinition> pools(String file, Fields top) {
    List<SriovPool> pools = new ArrayList<>();
    for (Field entry : PoolFields.entries(top, key())) {
      String earlier = pools.isEmpty() ? "" : pools.getLast().selectionDigest();
      entry.object().flatMap(pool -> pool(pool, earlier)).ifPresent(pools::add);
    }
    top.warnOfUnknownKeys(LEVELS);
    return List.copyOf(pools);
  }

  private Optional<SriovPool> pool(Fields pool, String earlier) {
    Field self = pool.self();

    String prefix = options.resourcePrefix().orElse("intel.com");
    Optional<ResourceName> name =
        PoolFields.readName(pool, prefix, NAME, "letters, digits, hyphens and underscores");
    DeviceType type = pool.get("deviceType").flatMap(DeviceType::read).orElse(DeviceType.NET);
    List<Selector> selectors =
        pool.require("selectors", "say which devices the pool has, or write {} for all")
            .map(field -> SelectorReader.read(field, type))
            .orElse(List.of());
    SriovPool.Settings settings =
        new SriovPool.Settings(
            type,
            selectors,
            pool.flag("excludeTopology"),
            pool.get("additionalInfo").map(SriovFamily::additionalInfo),
            pool.flag("allowDefaultRoute"),
            pool.flag("linkHealth"),
            PoolFields.allocationPolicy(pool));
    // The SR-IOV operator writes these fields of the replaced plugin's own struct, as null.
    pool.ignore("SelectorObj", "SelectorObjs");
    SelectorReader.warnIfObsolete(pool, "rootDevices");
    SelectorReader.warnIfObsolete(pool, "sriovMode");
    pool.get("minAdapters")
        .ifPresent(field ->
            field.warning("is ignored, because only shared RDMA pools have it; remove it"));
    pool.warnOfUnknownKeys(LEVELS);
    return name.filter(_ -> !self.hasErrors())
        .map(valid -> new SriovPool(valid, self.at(), settings, earlier, options, ddpTool));
  }

  private static Map<String, Map<String, String>> additionalInfo(Field field) {
    Map<String, Map<String, String>> byAddress = new TreeMap<>();
    field
        .entries()
        .forEach((key, entry) -> {
          Map<String, Field> fields = entry.value().isNull() ? Map.of() : entry.entries();
          Map<String, String> values = new TreeMap<>();
          fields.forEach((name, value) ->
              values.put(name, value.value().isNull() ? "" : value.text().orElse("")));
          boolean forAll = key.equals(SriovPool.ALL_DEVICES);
          byAddress.put(forAll ? key : SelectorReader.pciAddress(entry, key), values);
        });
    return byAddress;
  }

  /** The functions and nodes that an answer with these variables gives. */
  public static List<Grant> grantsIn(Map<String, String> envs) {
    return SriovAllocator.grantsIn(envs);
  }
}
