package dev.holdfast.testkit;

import dev.holdfast.common.text.Json;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Short RDMA config files. */
public final class RdmaConfigs {
  private RdmaConfigs() {}

  public static Map<String, Object> pool(String name, int count, String... interfaces) {
    return Json.object(
        "resourceName",
        name,
        "rdmaHcaMax",
        count,
        "selectors",
        Json.object("ifNames", List.of(interfaces)));
  }

  public static Map<String, Object> withLinkHealth(Map<String, Object> pool) {
    Map<String, Object> copy = new LinkedHashMap<>(pool);
    copy.put("linkHealth", true);
    return copy;
  }

  public static String file(Object... pools) {
    return Json.compact(Json.object("configList", List.of(pools)));
  }
}
