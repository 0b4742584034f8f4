package dev.holdfast.plugin.family.cpu;

import dev.holdfast.plugin.core.model.CpuList;
import dev.holdfast.plugin.core.model.Grant;
import dev.holdfast.plugin.core.model.Location;
import dev.holdfast.plugin.family.Family;
import dev.holdfast.plugin.family.Family.FileDefinition;
import dev.holdfast.plugin.family.NodeSelector;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.family.PoolFields;
import dev.holdfast.plugin.syntax.Field;
import dev.holdfast.plugin.syntax.Fields;
import dev.holdfast.plugin.syntax.KeyLevels;
import dev.holdfast.plugin.syntax.Problems;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Reads the config of CPU-Pooler. With {@code pinned}, Holdfast pins in place of its CPUSetter. */
public record CpuFamily(boolean pinned) implements Family {
  static final KeyLevels LEVELS =
      new KeyLevels(
          new KeyLevels.Level("at the top of the file", List.of(), List.of("pools")),
          new KeyLevels.Level(
              "under a pool's name",
              List.of("cpus"),
              List.of("hyperThreadingPolicy", PoolFields.ALLOCATION_POLICY)));

  @Override
  public String key() {
    return "pools";
  }

  @Override
  public Optional<Fields> top(Field root) {
    return root.exactObject();
  }

  @Override
  public NodeSelector nodeSelector(Fields top) {
    return NodeSelector.read(top, /* anyLabel= */ true);
  }

  @Override
  public List<PoolDefinition> pools(String file, Fields top) {
    Optional<Field> field =
        top.hasExplicitNull(key())
            ? top.get(key())
            : top.require(
                key(), "add it, in lower case, or write \"pools: {}\" for a node without any");
    List<PoolDefinition> pools = field.map(new PoolsReader(pinned)::read).orElse(List.of());
    top.self()
        .entries()
        .forEach((name, value) -> {
          if (PoolsReader.isPoolName(name)) {
            value.ignoredKey(name, "is at the wrong level and is ignored; it belongs under pools");
            top.ignore(name);
          }
        });
    top.ignore("resourceBaseName");
    top.warnOfUnknownKeys(LEVELS);
    if (!FileChoice.hasCpuPoolerName(file)) {
      String note =
          "CPU-Pooler and its CPUSetter read only files named poolconfig-*; rename this one if they"
              + " are to see it";
      top.self().problems().note(Location.of(file), note);
    }
    return pools;
  }

  @Override
  public Choice choose(
      List<FileDefinition> files,
      Optional<Map<String, String>> labels,
      Set<String> serving,
      Problems problems) {
    return FileChoice.among(files, labels, serving, problems);
  }

  /** The CPUs that an answer with these variables gives. */
  public static List<Grant> grantsIn(Map<String, String> envs) {
    return Stream.of(
            grantIn(envs, ExclusivePool.VARIABLE, Grant.Kind.CPUS),
            grantIn(envs, SharedPool.VARIABLE, Grant.Kind.SHARED_CPU))
        .filter(grant -> !grant.hardware().isEmpty())
        .toList();
  }

  private static Grant grantIn(Map<String, String> envs, String variable, Grant.Kind kind) {
    CpuList cpus = CpuList.parseOrNone(envs.getOrDefault(variable, ""));
    return new Grant(variable, kind, List.of(), cpus.stream().mapToObj(Grant::cpu).toList());
  }
}
