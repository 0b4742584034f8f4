package dev.holdfast.plugin.inventory;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.config.ConfigText;
import dev.holdfast.plugin.config.Field;
import dev.holdfast.plugin.config.Manifests;
import dev.holdfast.plugin.config.Problems;
import dev.holdfast.plugin.config.Syntax;
import dev.holdfast.plugin.config.SyntaxException;
import dev.holdfast.plugin.config.Value;
import dev.holdfast.plugin.pool.Family;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Parses a file and hands it to the family that its top-level key names. */
public final class ConfigLoader {
  private final List<Family> families;

  public ConfigLoader(List<Family> families) {
    this.families = List.copyOf(families);
  }

  List<Family> families() {
    return families;
  }

  LoadedFile load(ConfigText text) {
    Problems problems = new Problems();
    List<LoadedFile.Part> parts = new ArrayList<>();
    List<Value> documents = parse(text, problems);
    List<Value.Mapping> configMaps =
        documents.stream().flatMap(document -> Manifests.configMaps(document).stream()).toList();
    if (configMaps.isEmpty()) {
      read(text.name(), documents, problems).ifPresent(parts::add);
    }
    for (Value.Mapping configMap : configMaps) {
      for (ConfigText inner : Manifests.files(text.name(), configMap, problems)) {
        read(inner.name(), parse(inner, problems), problems).ifPresent(parts::add);
      }
    }
    return new LoadedFile(text, parts, problems.all());
  }

  private static List<Value> parse(ConfigText text, Problems problems) {
    text.problems().forEach(problems::add);
    try {
      return text.isReadable() ? Syntax.parse(text.name(), text.text()) : List.of();
    } catch (SyntaxException e) {
      e.reportTo(problems);
      return List.of();
    }
  }

  private Optional<LoadedFile.Part> read(String name, List<Value> documents, Problems problems) {
    if (documents.isEmpty()) {
      return Optional.empty();
    }
    if (documents.size() > 1) {
      problems.warning(
          documents.get(1).at(),
          "only the first YAML document is read; put this one in a file of its own");
    }
    Value top = documents.getFirst();
    List<Family> claiming =
        families.stream()
            .filter(family -> top instanceof Value.Mapping mapping && family.recognises(mapping))
            .toList();
    if (claiming.size() == 1) {
      return Optional.of(
          new LoadedFile.Part(
              claiming.getFirst(), claiming.getFirst().read(name, Field.root(top, problems))));
    }
    if (claiming.isEmpty()) {
      String found =
          top instanceof Value.Mapping mapping && !mapping.entries().isEmpty()
              ? "the top-level keys "
                  + Text.some(
                      mapping.entries().stream().map(entry -> Text.quote(entry.key())).toList(), 5)
              : top.describe();
      problems.error(
          top.at(),
          "found " + found + "; a config file is an object with one of the keys " + keys(families));
    } else {
      problems.error(
          top.at(),
          "found the keys "
              + keys(claiming)
              + ", which belong to different plugins; give each a file of its own");
    }
    return Optional.empty();
  }

  private static String keys(List<Family> families) {
    return families.stream().map(Family::key).collect(Collectors.joining(", "));
  }
}
