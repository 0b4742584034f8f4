package dev.holdfast.plugin.family.cpu;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.model.Location;
import dev.holdfast.plugin.family.Family;
import dev.holdfast.plugin.family.Family.FileDefinition;
import dev.holdfast.plugin.syntax.Problems;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Picks the one CPU-pool file that serves this node. */
final class FileChoice {

  private FileChoice() {}

  static boolean hasCpuPoolerName(String file) {
    return Location.baseName(file).startsWith("poolconfig-");
  }

  static Family.Choice among(
      List<FileDefinition> unordered,
      Optional<Map<String, String>> labels,
      Set<String> serving,
      Problems problems) {
    // A file that CPUSetter cannot see must never displace the one that it pins by.
    List<FileDefinition> files =
        unordered.stream()
            .sorted(
                Comparator.comparing((FileDefinition file) -> !hasCpuPoolerName(file.name()))
                    .thenComparing(file -> Location.baseName(file.name())))
            .toList();
    List<FileDefinition> selective =
        files.stream().filter(file -> !file.nodeSelector().isEmpty()).toList();
    if (selective.isEmpty()) {
      problems.note(
          Location.of(files.getFirst().name()),
          "has no nodeSelector and serves every node; CPU-Pooler and its CPUSetter need one");
      return first(files, serving, problems);
    }
    if (labels.filter(Map::isEmpty).isPresent()) {
      return first(files, serving, problems);
    }
    List<FileDefinition> matching =
        selective.stream()
            .filter(file -> file.nodeSelector().matches(labels.orElse(Map.of())))
            .toList();
    for (FileDefinition file : files) {
      if (file.nodeSelector().isEmpty() && matching.isEmpty() && serving.contains(file.name())) {
        problems.error(
            Location.of(file.name()),
            "has no nodeSelector, which every CPU-pool file needs now that "
                + Text.quote(selective.getFirst().name())
                + " has one. It keeps serving this node, but would not serve a new one; add one");
        return new Family.Choice(List.of(file), false);
      }
      if (file.nodeSelector().isEmpty()) {
        problems.warning(
            Location.of(file.name()),
            "is never chosen, because other CPU-pool files have a nodeSelector and it has none; add"
                + " one");
      }
    }
    Location at = Location.of(selective.getFirst().name());
    if (labels.isEmpty()) {
      problems.warning(
          at,
          "no CPU pool is served until the node's labels are known; the files ask for "
              + wanted(selective)
              + "; in the pod the watchdog supplies the labels, and check takes --node-label"
              + " KEY=VALUE");
      return new Family.Choice(List.of(), true);
    }

    if (matching.isEmpty()) {
      problems.warning(
          at,
          "no CPU-pool file matches this node; tried "
              + wanted(selective)
              + "; the node has "
              + found(selective, labels.get())
              + "; label the node if it should have CPU pools");
      return new Family.Choice(List.of(), false);
    }
    return first(matching, serving, problems);
  }

  /** Between files with the same selector, the one that serves stays, and the other is an error. */
  private static Family.Choice first(
      List<FileDefinition> candidates, Set<String> serving, Problems problems) {
    FileDefinition first = candidates.getFirst();
    FileDefinition chosen =
        candidates.stream()
            .filter(file ->
                serving.contains(file.name()) && file.nodeSelector().equals(first.nodeSelector()))
            .findFirst()
            .orElse(first);
    for (FileDefinition other : candidates.stream().filter(file -> !file.equals(chosen)).toList()) {
      if (serving.contains(chosen.name()) && other.nodeSelector().equals(chosen.nodeSelector())) {
        problems.error(
            Location.of(other.name()),
            "is for the same nodes as "
                + Text.quote(chosen.name())
                + ", which serves this one, and a node has only one CPU-pool file; merge the two,"
                + " remove one, or give each its own nodeSelector");
      } else {
        problems.warning(
            Location.of(other.name()),
            "is not used on this node, because "
                + chosen.name()
                + " also applies and comes first; merge the two, or give each its own"
                + " nodeSelector");
      }
    }
    return new Family.Choice(List.of(chosen), false);
  }

  private static String wanted(List<FileDefinition> files) {
    List<String> pairs = new ArrayList<>();
    for (FileDefinition file : files) {
      String source = " (" + Location.baseName(file.name()) + ")";
      file.nodeSelector().labels().forEach((key, value) -> pairs.add(label(key, value) + source));
    }
    return Text.some(pairs, 16);
  }

  private static String found(List<FileDefinition> files, Map<String, String> labels) {
    List<String> pairs =
        files.stream()
            .flatMap(file -> file.nodeSelector().labels().keySet().stream())
            .distinct()
            .map(key ->
                labels.containsKey(key)
                    ? label(key, labels.get(key))
                    : "no label " + Text.quote(key))
            .toList();
    return Text.some(pairs, 16);
  }

  private static String label(String key, String value) {
    return Text.quote(key + "=" + value);
  }
}
