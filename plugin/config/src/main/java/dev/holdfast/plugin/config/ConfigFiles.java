package dev.holdfast.plugin.config;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.config.ConfigSource.ConfigFile;
import dev.holdfast.plugin.core.model.Location;
import dev.holdfast.plugin.core.model.Problem;
import dev.holdfast.plugin.family.NodeSelector;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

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

  public ConfigFiles(ConfigSource source, ConfigLoader loader, Storage storage) {
    this.source = source;
    this.loader = loader;
    this.storage = storage;
  }

  /** Starts from the versions that an earlier process served. Call it before {@link #reload}. */
  public void restore() {
    storage
        .read()
        .textFields()
        .forEach(
            (name, text) -> served.put(name, Served.lastGood(load(new ConfigText(name, text)))));
  }

  /** Reads every file again. If they cannot be taken as a whole, the last good ones serve. */
  public void reload() {
    try {
      sourceProblems = update(source.listForNode(served.keySet(), loader)).stream().toList();
    } catch (IOException e) {
      sourceProblems =
          List.of(
              Problem.error(
                  Location.of(Text.some(source.paths(), 5)),
                  "cannot read the config ("
                      + Text.cause(e)
                      + "); point HOLDFAST_CONFIG or --config at a config file or a directory of"
                      + " them"));
    }
    if (!sourceProblems.isEmpty()) {
      served.values().removeIf(entry -> entry.file().parts().isEmpty());
      served.replaceAll((_, entry) -> Served.lastGood(entry.file()));
      source.commandLine().ifPresent(text -> served.put(text.name(), choose(load(text))));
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
  }

  public Collection<Served> served() {
    return served.values();
  }

  public List<Problem> sourceProblems() {
    return sourceProblems;
  }

  /** The pools that one version of a file defines, whichever nodes they are for. */
  public List<PoolVersion> poolsIn(String name, String text) {
    return PoolVersion.in(load(new ConfigText(name, text))).toList();
  }

  /** Changes nothing, and returns the reason, if the files together are too large. */
  private Optional<Problem> update(List<ConfigFile> files) {
    Map<String, Served> next = new TreeMap<>();
    ConfigSize size = ConfigSize.NONE;
    for (ConfigFile file : files) {
      Served entry = choose(load(file.read()));
      size = size.plus(entry.file().size());
      if (!size.isWithinLimits()) {
        return Optional.of(Problem.error(Location.of(file.name()), size.refusal()));
      }
      next.put(file.name(), entry);
    }
    served.clear();
    served.putAll(next);
    return Optional.empty();
  }

  /** Parses a text only if it is not the one that serves already. */
  private LoadedFile load(ConfigText text) {
    return previous(text.name())
        .filter(old -> old.source().equals(text))
        .orElseGet(() -> loader.load(text, source));
  }

  private Optional<LoadedFile> previous(String name) {
    return Optional.ofNullable(served.get(name))
        .map(Served::file)
        .filter(file -> !file.parts().isEmpty());
  }

  /**
   * Chooses between a file's current version and the one that serves. A version with errors
   * replaces the served one only if that had errors too, and no resource is lost by it.
   */
  private Served choose(LoadedFile current) {
    Optional<LoadedFile> lastGood =
        current.hasErrors()
            ? previous(current.source().name())
                .filter(
                    old -> !old.hasErrors() || !current.resources().containsAll(old.resources()))
            : Optional.empty();
    return new Served(
        lastGood.orElse(current), current.problems(), current.selectors(), lastGood.isPresent());
  }
}
