package dev.holdfast.plugin.config;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.config.ConfigSource.ConfigFile;
import dev.holdfast.plugin.family.Family;
import dev.holdfast.plugin.family.NodeSelector;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.model.Location;
import dev.holdfast.plugin.model.Problem;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Decides which version of each file is served: the current one, the last good one, or none. */
public final class ConfigFiles {
  /** {@code problems} and {@code selectors} are the current version's, whichever is served. */
  record Served(
      LoadedFile file,
      List<Problem> problems,
      Map<String, NodeSelector> selectors,
      boolean lastGood) {
    static Served lastGood(LoadedFile file) {
      return new Served(file, List.of(), file.selectors(), true);
    }
  }

  private final ConfigSource source;
  private final ConfigLoader loader;
  private final Storage storage;
  private final Map<String, Served> served = new TreeMap<>();
  private List<Problem> sourceProblems = List.of();
  private boolean saved;

  public ConfigFiles(ConfigSource source, ConfigLoader loader, Storage storage) {
    this.source = source;
    this.loader = loader;
    this.storage = storage;
  }

  /** Reads every file again. */
  public void reload() {
    // Once this process has stored what it serves, reading that back would only take memory.
    Map<String, String> stored = new TreeMap<>(saved ? Map.of() : storage.read().textFields());
    stored.keySet().removeAll(served.keySet());
    try {
      List<ConfigFile> files = source.listForNode(familiesOfNodeFile(stored), loader);
      Set<String> names = files.stream().map(ConfigFile::name).collect(Collectors.toSet());
      served.keySet().retainAll(names);
      stored.keySet().retainAll(names);
      restore(stored);
      update(files);
      sourceProblems = List.of();
    } catch (IOException e) {
      restore(stored);
      served.replaceAll(
          (_, entry) -> entry.file().parts().isEmpty() ? entry : Served.lastGood(entry.file()));
      source.commandLine().ifPresent(this::update);
      sourceProblems =
          List.of(
              Problem.error(
                  Location.of(Text.some(source.paths(), 5)),
                  "cannot read the config ("
                      + Text.cause(e)
                      + "); point HOLDFAST_CONFIG or --config at a config file or a folder of"
                      + " them"));
    }
  }

  /** Stores the served versions, for the next start. */
  public void save() {
    Map<String, String> texts = new TreeMap<>();
    served.forEach((name, entry) -> {
      if (!entry.file().parts().isEmpty()) {
        texts.put(name, entry.file().source().text());
      }
    });
    storage.write(texts);
    saved = true;
  }

  public Collection<Served> served() {
    return served.values();
  }

  public List<Problem> sourceProblems() {
    return sourceProblems;
  }

  /** The pools of every file, whichever nodes it is for. */
  public List<PoolDefinition> everyPool() {
    return served.values().stream().flatMap(entry -> entry.file().pools()).toList();
  }

  private Set<Family> familiesOfNodeFile(Map<String, String> stored) {
    Stream<LoadedFile> earlier =
        stored.entrySet().stream()
            .filter(entry -> source.nodeFile().isNamed(entry.getKey()))
            .map(entry -> loader.load(new ConfigText(entry.getKey(), entry.getValue()), source));
    return Stream.concat(served.values().stream().map(Served::file), earlier)
        .flatMap(file -> file.parts().stream())
        .filter(LoadedFile.Part::isNodeFile)
        .map(LoadedFile.Part::family)
        .collect(Collectors.toSet());
  }

  /** Starts from what an earlier process served, so that those files still fit the limits. */
  private void restore(Map<String, String> stored) {
    stored.forEach((name, text) -> {
      LoadedFile file = loader.load(new ConfigText(name, text), source);
      if (sizeWithout(name).plus(file.size()).isWithinLimits()) {
        served.put(name, Served.lastGood(file));
      }
    });
  }

  /** Served files go first, so that a new file gets only the room that they leave. */
  private void update(List<ConfigFile> files) {
    Map<Boolean, List<ConfigFile>> serving =
        files.stream().collect(Collectors.partitioningBy(file -> isServed(file.name())));
    List<ConfigFile> deferred = new ArrayList<>();
    for (ConfigFile file : serving.getOrDefault(true, List.of())) {
      if (!update(file.read())) {
        // A file after this one may shrink in the same edit.
        deferred.add(file);
      }
    }
    deferred.addAll(serving.getOrDefault(false, List.of()));
    deferred.forEach(file -> update(file.read()));
  }

  /** Returns whether the text fits within the node's limits. */
  private boolean update(ConfigText text) {
    String name = text.name();
    Optional<LoadedFile> previous = Optional.ofNullable(served.get(name)).map(Served::file);
    LoadedFile current =
        previous
            .filter(old -> isServed(name) && old.source().equals(text))
            .orElseGet(() -> loader.load(text, source));
    ConfigSize others = sizeWithout(name);
    boolean fits = others.plus(current.size()).isWithinLimits();
    if (fits) {
      served.put(name, choose(current, previous));
    } else {
      List<Problem> refusal =
          List.of(Problem.error(Location.of(name), current.size().refusal(others)));
      served.put(
          name,
          new Served(
              previous.orElse(LoadedFile.empty(name, Map.of(), refusal)),
              refusal,
              current.selectors(),
              isServed(name)));
    }
    return fits;
  }

  private boolean isServed(String name) {
    Served entry = served.get(name);
    return entry != null && !entry.file().parts().isEmpty();
  }

  private ConfigSize sizeWithout(String name) {
    return served.entrySet().stream()
        .filter(entry -> !entry.getKey().equals(name))
        .map(entry -> entry.getValue().file().size())
        .reduce(ConfigSize.NONE, ConfigSize::plus);
  }

  /**
   * A file with errors has its valid pools served only if the previous version had errors too, and
   * no resource is lost.
   */
  private static Served choose(LoadedFile current, Optional<LoadedFile> previous) {
    Optional<LoadedFile> lastGood =
        current.hasErrors()
            ? previous.filter(
                old -> !old.hasErrors() || !current.resources().containsAll(old.resources()))
            : Optional.empty();
    return new Served(
        lastGood.orElse(current), current.problems(), current.selectors(), lastGood.isPresent());
  }
}
