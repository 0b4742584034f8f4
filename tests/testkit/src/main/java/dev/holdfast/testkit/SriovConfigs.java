package dev.holdfast.testkit;

import dev.holdfast.common.text.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Short SR-IOV config files. */
public final class SriovConfigs {
  private SriovConfigs() {}

  /** Each pool's name, and its VFs of the fake host's Intel port, as in "0,2-3". */
  public static String file(Map<String, String> pools) {
    List<Object> list = new ArrayList<>();
    new TreeMap<>(pools)
        .forEach((name, vfs) ->
            list.add(
                Json.object()
                    .with("resourceName", name)
                    .with("selectors", Json.object().with("pfNames", List.of("ens1f0#" + vfs)))));
    return Json.compact(Json.object().with("resourceList", list));
  }

  /** The two VFs on vfio-pci as intel.com/dpdk, and four with RDMA as nvidia.com/roce. */
  public static String dpdkAndRoce() {
    return """
    {"resourceList": [
      {"resourceName": "dpdk", "selectors": {"vendors": ["8086"], "drivers": ["vfio-pci"]}},
      {"resourceName": "roce", "resourcePrefix": "nvidia.com", "selectors": {"devices": ["101c"], "isRdma": true}}]}
    """;
  }
}
