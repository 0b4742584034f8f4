package dev.holdfast.plugin.family.sriov;

import dev.holdfast.common.names.ResourceName;
import dev.holdfast.common.time.MonotonicClock;
import dev.holdfast.plugin.family.Family;
import dev.holdfast.plugin.family.FamilyOptions;
import dev.holdfast.plugin.family.FileDefinition;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.family.ResourceNames;
import dev.holdfast.plugin.syntax.Field;
import dev.holdfast.plugin.syntax.Fields;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;

/** Reads the config of sriov-network-device-plugin. */
public final class SriovFamily implements Family {
  private static final Pattern NAME = Pattern.compile("[a-zA-Z0-9_-]+");

  private final FamilyOptions options;
  private final DdpTool ddpTool;

  public SriovFamily(FamilyOptions options) {
    this(
        options,
        new DdpTool(
            Objects.requireNonNullElse(System.getenv("PATH"), ""),
            new MonotonicClock(),
            DdpTool.TIMEOUT));
  }

  SriovFamily(FamilyOptions options, DdpTool ddpTool) {
    this.options = options;
    this.ddpTool = ddpTool;
  }

  @Override
  public String key() {
    return "resourceList";
  }

  @Override
  public FileDefinition read(String file, Field root) {
    List<PoolDefinition> pools = new ArrayList<>();
    root.object()
        .ifPresent(top -> {
          int errorsBefore = root.problems().errorCount();
          List<Field> entries = top.items(key());
          if (entries.isEmpty() && root.problems().errorCount() == errorsBefore) {
            root.error(
                key() + " has no pool; add one, or delete the file to withdraw its resources");
          }
          String earlier = "";
          for (Field entry : entries) {
            Optional<Fields> keys = entry.object();
            Optional<SriovPool> pool =
                keys.isPresent() ? pool(keys.get(), earlier) : Optional.empty();
            if (pool.isPresent()) {
              pools.add(pool.get());
              earlier = pool.get().selectionDigest();
            }
          }
          top.warnOfUnknownKeys();
        });
    return new FileDefinition(file, pools);
  }

  private Optional<SriovPool> pool(Fields pool, String earlier) {
    Field self = pool.self();
    int errorsBefore = self.problems().errorCount();
    Optional<ResourceName> name =
        ResourceNames.read(
            pool,
            options.resourcePrefix().orElse("intel.com"),
            NAME,
            "letters, digits, hyphens and underscores");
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
            pool.get("additionalInfo").map(AdditionalInfo::read),
            pool.flag("allowDefaultRoute"),
            pool.flag("linkHealth"));
    // The SR-IOV operator writes these fields of the replaced plugin's own struct, as null.
    pool.ignore("SelectorObj", "SelectorObjs");
    ObsoleteKeys.warn(pool, "rootDevices");
    ObsoleteKeys.warn(pool, "sriovMode");
    pool.warnOfUnknownKeys();
    return name.filter(_ -> self.problems().errorCount() == errorsBefore)
        .map(valid -> new SriovPool(valid, self.at(), settings, earlier, options, ddpTool));
  }
}
