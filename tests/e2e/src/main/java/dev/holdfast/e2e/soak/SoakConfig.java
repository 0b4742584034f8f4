package dev.holdfast.e2e.soak;

import dev.holdfast.common.text.Json;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.SriovConfigs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** The ConfigMaps of the soak's two releases, as the faults change them. */
final class SoakConfig {
  static final List<String> SHARED = List.of("rdma/a", "rdma/b");

  /** Each keeps one device of its own, so that only a fault leaves it empty. */
  static final List<String> POOLS = List.of("left", "right", Holdfast.SECOND);

  /** The one adapter of rdma/b. */
  static final String ADAPTER = "0000:5e:00.0";

  /** The VF that always belongs to the pool "left". */
  static final String VF = FakeHost.address(0xd8, 8);

  private static final int MOVABLE_VF = 3;
  private static final int MOVABLE_CPU = 8;

  static final String DEFAULT_CPUS = "0-1";

  private final Lab lab;
  private final boolean pinning;
  final ContestedHardware hardware;
  final ContestedPools contested;
  int slots = 100;
  boolean typo;
  boolean wrongSelector;
  boolean lost;
  boolean paused;
  boolean hasSecond;
  boolean vfUnplugged;

  /** Whether the movable VF has come to the pool "left" in this burst. */
  boolean leftHasGained;

  /** The index of the pools that have the movable VF and CPU. */
  int holder;

  SoakConfig(Lab lab, boolean pinning) {
    this.pinning = pinning;
    this.lab = lab;
    hardware = new ContestedHardware(lab);
    contested = new ContestedPools(hardware);
  }

  static List<String> resourcesOf(String pool) {
    return List.of("intel.com/" + pool, "nokia.k8s.io/exclusive-" + pool);
  }

  List<Holdfast> releases() {
    return hasSecond
        ? List.of(new Holdfast(lab), new Holdfast(lab, true))
        : List.of(new Holdfast(lab));
  }

  List<String> pools() {
    return POOLS.subList(0, hasSecond ? 3 : 2);
  }

  /** What each resource has when nothing is wrong and no pod holds a moved device. */
  Map<String, Integer> counts() {
    Map<String, Integer> counts = fixedCounts();
    counts.putAll(contested.counts());
    return counts;
  }

  /** A pool that a fault adds or renames is expected once the kubelet has delivered the edit. */
  Set<String> expected() {
    Set<String> names = (!lost && isDelivered() ? counts() : fixedCounts()).keySet();
    // Holdfast takes the movable VF for a replacement of the unplugged one. When it moves away
    // again, the pool is rightly empty.
    if (vfUnplugged && leftHasGained && holder != 0) {
      names.remove(resourcesOf(POOLS.getFirst()).getFirst());
    }
    return names;
  }

  /** Whether each plugin of the first installation has the present files in its container. */
  boolean isDelivered() {
    try {
      for (ProcessHandle plugin : new Holdfast(lab).processes("plugin")) {
        Path directory = Path.of("/proc/" + plugin.pid() + "/root/etc/holdfast");
        if (lost && Files.exists(directory.resolve("rdma.json"))) {
          return false;
        }
        for (Map.Entry<String, String> file : files(false).entrySet()) {
          if (!Files.readString(directory.resolve(file.getKey())).equals(file.getValue())) {
            return false;
          }
        }
      }
      return true;
    } catch (IOException e) {
      // The plugin has just ended.
      return false;
    }
  }

  private Map<String, Integer> fixedCounts() {
    Map<String, Integer> counts = new TreeMap<>(Map.of("rdma/a", slots, "rdma/b", 100));
    pools()
        .forEach(pool ->
            resourcesOf(pool)
                .forEach(name -> counts.put(name, POOLS.indexOf(pool) == holder ? 2 : 1)));
    return counts;
  }

  Map<String, String> files(boolean second) {
    if (lost && !second) {
      return Map.of();
    }
    Map<String, String> vfs = new TreeMap<>();
    Map<String, Object> cpus = new TreeMap<>();
    for (int i = second ? 2 : 0; i < (second ? 3 : 2); i++) {
      vfs.put(POOLS.get(i), i + (i == holder ? "," + MOVABLE_VF : ""));
      cpus.put(
          "exclusive-" + POOLS.get(i),
          Json.object().with("cpus", 2 * (i + 1) + (i == holder ? "," + MOVABLE_CPU : "")));
    }
    if (pinning && !second) {
      cpus.put("default", Json.object().with("cpus", DEFAULT_CPUS));
    }
    if (!second) {
      cpus.putAll(contested.cpuPools());
    }
    Map<String, String> files =
        new TreeMap<>(
            Map.of(
                "sriov.json",
                SriovConfigs.file(vfs),
                "poolconfig-a.yaml",
                Json.compact(Json.object().with("pools", cpus))));
    if (!second) {
      String rdma =
          RdmaConfigs.file(
              RdmaConfigs.pool("a", slots, wrongSelector ? "ens24np9" : "ens24np0"),
              RdmaConfigs.withLinkHealth(RdmaConfigs.pool("b", 100, "ens25np0")));
      files.put("rdma.json", typo ? rdma.replaceFirst("rdmaHcaMax", "rdmaHcaMx") : rdma);
      files.putAll(contested.files());
    }
    return files;
  }

  void apply() {
    releases().forEach(release -> release.setConfig(files(release.second())));
  }
}
