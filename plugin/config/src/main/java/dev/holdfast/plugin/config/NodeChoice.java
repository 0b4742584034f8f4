package dev.holdfast.plugin.config;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.config.ConfigFiles.Served;
import dev.holdfast.plugin.config.LoadedFile.Part;
import dev.holdfast.plugin.core.model.Location;
import dev.holdfast.plugin.core.model.Problem;
import dev.holdfast.plugin.family.Family;
import dev.holdfast.plugin.family.Family.FileDefinition;
import dev.holdfast.plugin.family.NodeSelector;
import dev.holdfast.plugin.syntax.Problems;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Decides which configs apply to this node, and whose problems it reports. */
final class NodeChoice {
  private final Optional<Map<String, String>> labels;
  private final Set<String> serving;
  private final Set<FileDefinition> chosen = new HashSet<>();
  private final Set<ResourceName> undecided = new HashSet<>();
  private boolean awaitsLabels;

  NodeChoice(
      List<Family> families,
      Collection<Served> files,
      Optional<Map<String, String>> labels,
      Set<String> serving,
      Problems problems) {
    this.labels = labels;
    this.serving = serving;
    List<Part> parts = files.stream().flatMap(served -> served.file().parts().stream()).toList();
    for (Family family : families) {
      choose(
          family, parts.stream().filter(part -> part.family().equals(family)).toList(), problems);
    }
    List<String> waiting =
        files.stream()
            .filter(served -> labels.isEmpty() && problemsFor(served).isEmpty())
            .map(served -> served.file().source().name())
            .toList();
    if (!awaitsLabels && (!waiting.isEmpty() || !undecided.isEmpty())) {
      awaitsLabels = true;
      problems.warning(
          Location.of(waiting.isEmpty() ? NodeSelector.KEY : Text.some(waiting, 5)),
          "what a file with a nodeSelector defines is not served until the node's labels are known;"
              + " in the pod the watchdog supplies them, and check takes --node-label KEY=VALUE");
    }
  }

  boolean awaitsLabels() {
    return awaitsLabels;
  }

  Stream<FileDefinition> configsOf(Served served) {
    return served.file().parts().stream().map(Part::definition).filter(chosen::contains);
  }

  /** Whether the labels may yet give this resource to another file. */
  boolean isUndecided(ResourceName resource) {
    return undecided.contains(resource);
  }

  /** Returns nothing if the whole file is for other nodes. */
  Optional<List<Problem>> problemsFor(Served served) {
    Set<String> configs = new HashSet<>(served.selectors().keySet());
    configs.addAll(served.file().selectors().keySet());
    Set<String> others =
        configs.stream().filter(config -> isForOthers(config, served)).collect(Collectors.toSet());
    List<Problem> own =
        served.problems().stream()
            .filter(problem -> !others.contains(problem.location().file()))
            .toList();
    if (!others.isEmpty() && others.equals(configs) && own.isEmpty()) {
      return Optional.empty();
    }
    // An error anywhere in a manifest holds back the edits to all its configs.
    return Optional.of(served.lastGood() ? served.problems() : own);
  }

  private void choose(Family family, List<Part> parts, Problems problems) {
    boolean hasNodeFile = parts.stream().anyMatch(Part::isNodeFile);
    List<FileDefinition> configs =
        parts.stream()
            .filter(part -> part.isNodeFile() || !hasNodeFile)
            .map(Part::definition)
            // A node has one CPU-pool file, and a rejected one must not take that place.
            .filter(config -> config.nodeSelector().valid())
            .toList();
    if (configs.isEmpty()) {
      return;
    }
    Family.Choice choice = family.choose(configs, labels, serving, problems);
    chosen.addAll(choice.files());
    awaitsLabels |= choice.awaitsLabels();
    if (labels.isEmpty()) {
      configs.stream()
          .filter(config -> !config.nodeSelector().isEmpty())
          .forEach(config -> config.pools().forEach(pool -> undecided.add(pool.name())));
    }
  }

  /**
   * Whether a config's problems are for other nodes to report. A broken edit is reported by the
   * nodes that its last good version selects, and by those that the edit selects.
   */
  private boolean isForOthers(String config, Served served) {
    List<NodeSelector> known =
        Stream.of(served.selectors(), served.file().selectors())
            .flatMap(selectors -> Stream.ofNullable(selectors.get(config)))
            .filter(selector -> selector.valid() || !selector.isEmpty())
            .toList();
    return !known.isEmpty()
        && configsOf(served).noneMatch(definition -> definition.name().equals(config))
        // A file whose nodeSelector can match no Node is reported by every node, because no node
        // would otherwise report it.
        && known.stream()
            .allMatch(
                selector -> selector.canMatch() && !selector.matches(labels.orElse(Map.of())));
  }
}
