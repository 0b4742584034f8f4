package dev.holdfast.testkit;

import dev.holdfast.common.text.Json;
import java.util.List;
import java.util.Map;

/** Short RDMA config files. */
public final class RdmaConfigs {
  private RdmaConfigs() {}

  public static Json.Builder pool(String name, int count, String... interfaces) {
    return Json.object()
        .with("resourceName", name)
        .with("rdmaHcaMax", count)
        .with("selectors", Json.object().with("ifNames", List.of(interfaces)));
  }

  public static Json.Builder withLinkHealth(Json.Builder pool) {
    return pool.with("linkHealth", true);
  }

  /** A file for the nodes that have these labels. */
  public static String fileFor(Map<String, String> labels, Object... pools) {
    return Json.compact(
        Json.object().with("nodeSelector", labels).with("configList", List.of(pools)));
  }

  public static String file(Object... pools) {
    return Json.compact(Json.object().with("configList", List.of(pools)));
  }
}
