package dev.holdfast.simulation;

import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.SriovConfigs;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** What an operator means a node to have, and the files that they write for it, slips included. */
final class ConfigMapModel {
  static final String NODE = "gpu-node-7";
  static final String SHARED = "rdma/a";
  static final String LABELLED = "rdma/labelled";
  static final String LEFT = "intel.com/left";
  static final String RIGHT = "intel.com/right";
  static final String CPUS = "nokia.k8s.io/exclusive";
  static final String SERIAL = "x.io/serial";
  static final String SERIAL_NODE = "/dev/tty0";

  /** A mistake, with the resources that it would take away. */
  enum Slip {
    INTERFACE(SHARED),
    COUNT_KEY(SHARED),
    SECOND_FILE,
    SECOND_CPU_FILE,
    VF_INDEX(LEFT),
    CPU_NUMBER(CPUS),
    PATH(SERIAL),
    NODE_SELECTOR(LABELLED),
    RENAMED_AND_BROKEN(SERIAL),
    NO_FILES(SHARED, LABELLED, LEFT, RIGHT, CPUS, SERIAL);

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    final List<String> takes;

    Slip(String... takes) {
      this.takes = List.of(takes);
    }
  }

  final Set<Slip> slips = EnumSet.noneOf(Slip.class);

  /** 0 removes the pool. */
  int slots = 8;

  int cpus = 4;
  int copies = 3;
  boolean vfIsLeft = true;
  boolean labelled = true;

  Map<String, Integer> meant() {
    return Map.of(
        SHARED,
        slots,
        LABELLED,
        labelled ? 5 : 0,
        LEFT,
        vfIsLeft ? 2 : 1,
        RIGHT,
        vfIsLeft ? 1 : 2,
        CPUS,
        cpus,
        SERIAL,
        copies);
  }

  Map<String, String> labels() {
    return labelled ? Map.of("role", "gpu") : Map.of();
  }

  Map<String, String> files() {
    Map<String, String> files = new TreeMap<>();
    if (slips.contains(Slip.NO_FILES)) {
      return files;
    }
    Object shared = RdmaConfigs.pool("a", slots, write("ens24np0", Slip.INTERFACE, "ens42np0"));
    files.put(
        "gpu-nodes2.json",
        (slots == 0 ? RdmaConfigs.file() : RdmaConfigs.file(shared))
            .replace("rdmaHcaMax", write("rdmaHcaMax", Slip.COUNT_KEY, "rdmaHcaMx")));
    if (slips.contains(Slip.SECOND_FILE)) {
      files.put("gpu-nodes.json", RdmaConfigs.file(RdmaConfigs.pool("a", 1, "ens24np0")));
    }
    if (slips.contains(Slip.SECOND_CPU_FILE)) {
      files.put("poolconfig-0.yaml", "pools: {exclusive-other: {cpus: '12'}}");
    }
    files.put(
        "labelled.json",
        RdmaConfigs.fileFor(
            Map.of("role", write("gpu", Slip.NODE_SELECTOR, "gup")),
            RdmaConfigs.pool("labelled", 5, "ens25np0")));
    files.put(
        "sriov.json",
        SriovConfigs.file(
            Map.of(
                "left",
                write(vfIsLeft ? "0,3" : "0", Slip.VF_INDEX, "9"),
                "right",
                vfIsLeft ? "1" : "1,3")));
    files.put(
        "poolconfig-a.yaml",
        "pools: {exclusive: {cpus: '%s'}}"
            .formatted(write(cpus == 0 ? "" : "4-" + (3 + cpus), Slip.CPU_NUMBER, "44")));
    files.put(
        write("generic.yaml", Slip.RENAMED_AND_BROKEN, "serial.yaml"),
        "{domain: x.io, devices: [{name: serial, groups: [{count: %d, paths: [{path: %s}]}]}]%s"
            .formatted(
                copies,
                write(SERIAL_NODE, Slip.PATH, "/dev/tty9"),
                write("}", Slip.RENAMED_AND_BROKEN, "")));
    return files;
  }

  private String write(String right, Slip slip, String wrong) {
    return slips.contains(slip) ? wrong : right;
  }
}
