package dev.holdfast.plugin.family.generic;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Gives each of a container's USB nodes a path of its own. The kubelet would drop a repeated one.
 */
final class ContainerPaths {
  private static final Pattern NUMBERED = Pattern.compile("(?s)(.*?)([0-9]{0,9})");

  private ContainerPaths() {}

  /** After /dev/video0 comes /dev/video1, and after /dev/radio comes /dev/radio1. */
  static List<DeviceSet.Member> numbered(List<DeviceSet.Member> members) {
    Map<String, DeviceSet.Member> byPath = new LinkedHashMap<>();
    for (DeviceSet.Member member : members.stream().distinct().toList()) {
      String path = member.containerPath();
      while (byPath.containsKey(path)) {
        path = next(path);
      }
      byPath.put(
          path, new DeviceSet.Member(member.hostPath(), path, member.access(), member.probePath()));
    }
    return List.copyOf(byPath.values());
  }

  private static String next(String path) {
    Matcher parts = NUMBERED.matcher(path);
    return parts.matches() && !parts.group(2).isEmpty()
        ? parts.group(1) + (Long.parseLong(parts.group(2)) + 1)
        : path + "1";
  }
}
