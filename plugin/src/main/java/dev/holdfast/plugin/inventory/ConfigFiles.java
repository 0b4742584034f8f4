package dev.holdfast.plugin.inventory;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.config.ConfigSource;
import dev.holdfast.plugin.config.ConfigText;
import dev.holdfast.plugin.config.Location;
import dev.holdfast.plugin.config.Problem;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;

/** Decides which version of each file serves: the present one, or the last good one. */
final class ConfigFiles {
  /** {@code problems} are the present version's, whichever version serves. */
  record Served(LoadedFile file, List<Problem> problems, boolean lastGood) {}

  private final ConfigSource source;
  private final ConfigLoader loader;
  private final Storage storage;
  private Map<String, Served> served = new TreeMap<>();
  private List<Problem> sourceProblems = List.of();

  ConfigFiles(ConfigSource source, ConfigLoader loader, Storage storage) {
    this.source = source;
    this.loader = loader;
    this.storage = storage;
  }

  /** Reads every file again. */
  void reload() {
    Map<String, String> stored = storage.read().textFields();
    try {
      Map<String, Served> next = new TreeMap<>();
      for (ConfigText text : source.read()) {
        next.put(text.name(), choose(loader.load(text), () -> previous(text.name(), stored)));
      }
      served = next;
      sourceProblems = List.of();
    } catch (IOException e) {
      stored
          .keySet()
          .forEach(name ->
              previous(name, stored)
                  .ifPresent(file -> served.put(name, new Served(file, List.of(), true))));
      source
          .inline()
          .forEach(text ->
              served.put(
                  text.name(), choose(loader.load(text), () -> previous(text.name(), stored))));
      sourceProblems =
          List.of(
              new Problem(
                  Problem.Severity.ERROR,
                  Location.of(Text.some(source.paths(), 5)),
                  "cannot read the config ("
                      + Text.cause(e)
                      + "); point HOLDFAST_CONFIG or --config at a config file or a folder of"
                      + " them"));
    }
  }

  /** Stores what serves, for the next start. */
  void save() {
    Map<String, String> texts = new TreeMap<>();
    served.forEach((name, entry) -> {
      if (!entry.file().parts().isEmpty()) {
        texts.put(name, entry.file().source().text());
      }
    });
    storage.write(texts);
  }

  Collection<Served> served() {
    return served.values();
  }

  List<Problem> sourceProblems() {
    return sourceProblems;
  }

  private Optional<LoadedFile> previous(String name, Map<String, String> stored) {
    return Optional.ofNullable(served.get(name))
        .map(Served::file)
        .or(() ->
            Optional.ofNullable(stored.get(name))
                .map(text -> loader.load(new ConfigText(name, text))));
  }

  /**
   * A faulty file serves its sound pools only where that takes nothing away and replaces nothing
   * good.
   */
  private static Served choose(LoadedFile present, Supplier<Optional<LoadedFile>> previous) {
    Optional<LoadedFile> better =
        present.hasErrors()
            ? previous
                .get()
                .filter(
                    old -> !old.hasErrors() || !present.resources().containsAll(old.resources()))
            : Optional.empty();
    return new Served(better.orElse(present), present.problems(), better.isPresent());
  }
}
