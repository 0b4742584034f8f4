package dev.holdfast.e2e.soak;

import dev.holdfast.common.text.Json;
import dev.holdfast.testkit.RdmaConfigs;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** The pools over the {@link ContestedHardware}, as {@link Contests} adds and renames them. */
final class ContestedPools {
  /** {@code devices} is the count of a pool while no other pool overlaps it. */
  enum Pool {
    ROCE("intel.com", "roce", 2),
    DPDK("intel.com", "dpdk", 2),
    RADIO("squat.ai", "radio", 1),
    MODEM("squat.ai", "modem", 1),
    CPUS("nokia.k8s.io", "exclusive-cpus", 2),
    ADAPTER("rdma", "adapter", 10),
    // Each of the following overlaps one of the pools above, and only a fault adds it.
    BY_VENDOR("rdma", "vendor", 10),
    ONLY_VFS("rdma", "vfs", 1),
    VFIO_NODES("squat.ai", "vfio", 2),
    VERBS_NODES("squat.ai", "verbs", 2),
    SHARED_NODES("squat.ai", "nodes", 6),
    TWIN_CPUS("nokia.k8s.io", "exclusive-twin", 2),
    SHARED_CPUS("nokia.k8s.io", "shared-twin", 2000);

    private final String domain;
    private final String firstName;
    final int devices;

    Pool(String domain, String firstName, int devices) {
      this.domain = domain;
      this.firstName = firstName;
      this.devices = devices;
    }
  }

  private static final String CPUS = "10-11";

  private final ContestedHardware hardware;
  private final Set<Pool> pools = EnumSet.noneOf(Pool.class);
  private final Map<String, Pool> byPod = new HashMap<>();
  private boolean renamed;

  ContestedPools(ContestedHardware hardware) {
    this.hardware = hardware;
  }

  /** Puts the lasting pools into the config, and takes out those that overlap them. */
  void reset() {
    pools.clear();
    pools.addAll(EnumSet.range(Pool.ROCE, Pool.ADAPTER));
  }

  void add(Pool pool) {
    pools.add(pool);
  }

  boolean has(Pool pool) {
    return pools.contains(pool);
  }

  void noteRequest(String pod, Pool pool) {
    byPod.put(pod, pool);
  }

  /** A generic pool shares a node that an RDMA pool also gives out. No other two pools here do. */
  boolean mayShareANode(Set<String> pods) {
    return pods.size() == 2
        && pods.stream()
            .map(byPod::get)
            .toList()
            .containsAll(List.of(Pool.ONLY_VFS, Pool.VERBS_NODES));
  }

  void renameAll() {
    renamed = !renamed;
  }

  String resource(Pool pool) {
    return pool.domain + "/" + name(pool);
  }

  Map<String, Integer> counts() {
    Map<String, Integer> counts = new TreeMap<>();
    pools.forEach(pool -> counts.put(resource(pool), pool.devices));
    return counts;
  }

  /** A node has only one file of CPU pools, so these go into the file of the soak's other pools. */
  Map<String, Object> cpuPools() {
    Map<String, Object> cpus = new TreeMap<>();
    pools.stream()
        .filter(pool -> pool.domain.equals(Pool.CPUS.domain))
        .forEach(pool -> cpus.put(name(pool), definition(pool)));
    return cpus;
  }

  Map<String, String> files() {
    if (pools.isEmpty()) {
      return Map.of();
    }
    return Map.of(
        "contested-sriov.json",
        Json.compact(Json.object().with("resourceList", familyOf(Pool.ROCE))),
        "contested-rdma.json",
        Json.compact(Json.object().with("configList", familyOf(Pool.ADAPTER))),
        "contested-generic.json",
        Json.compact(
            Json.object().with("domain", Pool.RADIO.domain).with("devices", familyOf(Pool.RADIO))));
  }

  private String name(Pool pool) {
    return pool.firstName + (renamed ? "2" : "");
  }

  private List<Object> familyOf(Pool member) {
    return pools.stream()
        .filter(pool -> pool.domain.equals(member.domain))
        .map(this::definition)
        .toList();
  }

  private Object definition(Pool pool) {
    return switch (pool) {
      case ROCE -> selecting(pool, port(ContestedHardware.ROCE_VFS).with("isRdma", true));
      case DPDK -> selecting(pool, port(ContestedHardware.VFIO_VFS));
      case RADIO -> usb(pool, ContestedHardware.RADIO);
      case MODEM -> usb(pool, ContestedHardware.MODEM);
      case ADAPTER -> RdmaConfigs.pool(name(pool), pool.devices, "ens30np0");
      case BY_VENDOR ->
          selecting(pool, Json.object().with("vendors", List.of("15b3")))
              .with("rdmaHcaMax", pool.devices);
      // A pool with nothing else keeps the VFs. It has one slot, so that its pods cannot share
      // them.
      case ONLY_VFS ->
          selecting(pool, Json.object().with("ifNames", ContestedHardware.ROCE_INTERFACES))
              .with("rdmaHcaMax", pool.devices);
      case VFIO_NODES -> paths(pool, 1, hardware.vfioNodes());
      case VERBS_NODES -> paths(pool, 1, hardware.verbsNodes());
      case SHARED_NODES -> {
        List<String> nodes = new ArrayList<>(hardware.vfioNodes());
        nodes.add(hardware.spareNode());
        yield paths(pool, 2, nodes);
      }
      case CPUS, TWIN_CPUS, SHARED_CPUS -> Json.object().with("cpus", CPUS);
    };
  }

  private static Json.Builder port(String vfs) {
    return Json.object().with("pfNames", List.of(vfs));
  }

  private Json.Builder selecting(Pool pool, Json.Builder selectors) {
    return Json.object().with("resourceName", name(pool)).with("selectors", selectors);
  }

  private Json.Builder usb(Pool pool, String product) {
    Object id = Json.object().with("vendor", ContestedHardware.USB_VENDOR).with("product", product);
    return generic(pool, List.of(Json.object().with("usb", List.of(id))));
  }

  private Json.Builder paths(Pool pool, int count, List<String> nodes) {
    return generic(
        pool,
        nodes.stream()
            .map(node ->
                Json.object().with("count", count).with("paths", List.of(Map.of("path", node))))
            .toList());
  }

  private Json.Builder generic(Pool pool, List<Json.Builder> groups) {
    return Json.object().with("name", name(pool)).with("groups", groups);
  }
}
