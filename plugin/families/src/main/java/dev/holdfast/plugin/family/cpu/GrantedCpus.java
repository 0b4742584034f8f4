package dev.holdfast.plugin.family.cpu;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.core.model.CpuList;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The CPUs that Allocate has given to one container. With pinning on, each answer also has them in
 * an annotation, because a pod can set the variables itself.
 *
 * @param millicores its part of the {@code shared} CPUs; 0 if it has none
 */
public record GrantedCpus(CpuList exclusive, CpuList shared, int millicores) {
  public static final GrantedCpus NONE = new GrantedCpus(CpuList.NONE, CpuList.NONE, 0);
  public static final Set<String> VARIABLES = Set.of(ExclusivePool.VARIABLE, SharedPool.VARIABLE);

  /**
   * The pool's name follows it. The value is a list of CPUs, and for a shared pool then ";" and the
   * millicores. The kubelet stores it, so it must not change.
   */
  public static final String ANNOTATION_PREFIX = "cpus.holdfast.dev/";

  private static final Pattern VALUE = Pattern.compile("([^;]*)(?:;([0-9]{1,9}))?");

  public static GrantedCpus inAnnotation(String value) {
    Matcher parts = VALUE.matcher(value);
    if (!parts.matches()) {
      return NONE;
    }
    CpuList cpus = CpuList.parseOrNone(parts.group(1));
    return parts.group(2) == null
        ? new GrantedCpus(cpus, CpuList.NONE, 0)
        : new GrantedCpus(CpuList.NONE, cpus, Integer.parseInt(parts.group(2)));
  }

  /** For an answer that the kubelet has stored, from any version of Holdfast or from CPU-Pooler. */
  public static GrantedCpus inAnswer(String resource, int devices, Map<String, String> envs) {
    if (!resource.startsWith(PoolsReader.DOMAIN + "/")) {
      return NONE;
    }
    CpuList shared = CpuList.parseOrNone(envs.getOrDefault(SharedPool.VARIABLE, ""));
    return new GrantedCpus(
        CpuList.parseOrNone(envs.getOrDefault(ExclusivePool.VARIABLE, "")),
        shared,
        shared.isEmpty() ? 0 : devices);
  }

  /** A node has one shared pool, so its millicores are not added up. */
  public GrantedCpus plus(GrantedCpus other) {
    return new GrantedCpus(
        exclusive.union(other.exclusive),
        shared.union(other.shared),
        Math.max(millicores, other.millicores));
  }

  /** Whether this accounts for each of these variables. */
  public boolean explains(Set<String> variables) {
    return (!variables.contains(ExclusivePool.VARIABLE) || !exclusive.isEmpty())
        && (!variables.contains(SharedPool.VARIABLE) || !shared.isEmpty());
  }

  /** For CPUs of one pool. */
  Map<String, String> annotation(ResourceName pool) {
    return Map.of(
        ANNOTATION_PREFIX + pool.name(),
        shared.isEmpty() ? exclusive.toString() : shared + ";" + millicores);
  }
}
