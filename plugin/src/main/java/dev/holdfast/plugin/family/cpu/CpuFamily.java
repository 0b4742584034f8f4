package dev.holdfast.plugin.family.cpu;

import dev.holdfast.common.text.Spelling;
import dev.holdfast.plugin.family.Family;
import dev.holdfast.plugin.family.Family.FileDefinition;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.host.CpuList;
import dev.holdfast.plugin.model.Location;
import dev.holdfast.plugin.model.Problems;
import dev.holdfast.plugin.syntax.Field;
import dev.holdfast.plugin.syntax.Fields;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Reads the config of CPU-Pooler. */
public final class CpuFamily implements Family {
  private static final String SELECTOR = "nodeSelector";

  @Override
  public String key() {
    return "pools";
  }

  @Override
  public FileDefinition read(String file, Field root) {
    Optional<Fields> object = root.exactObject();
    if (object.isEmpty()) {
      return new FileDefinition(file, List.of());
    }
    Fields top = object.get();

    Map<String, String> selector = selector(top);
    boolean selectorValid = !root.hasErrors();
    List<PoolDefinition> pools =
        top.require(key(), "add it, in lower case, or write \"pools: {}\" for a node without any")
            .map(PoolsReader::read)
            .orElse(List.of());
    top.ignore("resourceBaseName");
    top.warnOfUnknownKeys();
    if (!FileChoice.hasCpuPoolerName(file)) {
      String note =
          "CPU-Pooler and its CPUSetter read only files named poolconfig-*; rename this one if they"
              + " are to see it";
      root.problems().note(Location.of(file), note);
    }
    return new FileDefinition(file, selectorValid ? pools : List.of(), selector);
  }

  @Override
  public Choice choose(
      List<FileDefinition> files, Optional<Map<String, String>> labels, Problems problems) {
    return FileChoice.among(files, labels, problems);
  }

  /** The CPUs that a container with these variables has to itself, by their names in claims. */
  public static List<String> exclusiveCpus(Map<String, String> envs) {
    try {
      return CpuList.parse(envs.getOrDefault(ExclusivePool.VARIABLE, "")).stream()
          .mapToObj(Availability::hardware)
          .toList();
    } catch (IllegalArgumentException e) {
      // Another plugin's variable of the same name.
      return List.of();
    }
  }

  private static Map<String, String> selector(Fields top) {
    Map<String, String> selector = new TreeMap<>();
    top.get(SELECTOR)
        .map(Field::entries)
        .orElse(Map.of())
        .forEach((label, field) ->
            (field.value().isNull() ? Optional.of("") : field.literal())
                .ifPresent(value -> selector.put(label, value)));
    if (selector.isEmpty()) {
      // A file without a selector can serve every node, so a typo must not pass for its absence.
      top.self()
          .entries()
          .forEach((key, field) -> {
            if (!key.equals(SELECTOR) && Spelling.resembles(key, SELECTOR)) {
              field.error(
                  "rejects the file, which would otherwise apply to every node; write " + SELECTOR);
              top.ignore(key);
            }
          });
    }
    return selector;
  }
}
