package dev.holdfast.plugin.config;

import dev.holdfast.plugin.family.Family;
import dev.holdfast.plugin.model.Problems;
import dev.holdfast.plugin.syntax.Syntax;
import dev.holdfast.plugin.syntax.SyntaxException;
import dev.holdfast.plugin.syntax.Value;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Parses a file and passes each config in it to the family that its top-level key names. */
public record ConfigLoader(List<Family> families) {
  public ConfigLoader {
    families = List.copyOf(families);
  }

  /** Reads the files' first documents on demand. Problems are left for the real load to report. */
  public Stream<Value> peek(List<Path> paths) {
    // A pipe can be read only once.
    List<Path> stored =
        paths.stream()
            .filter(path -> Files.isRegularFile(path) || Files.isDirectory(path))
            .toList();
    try {
      return new ConfigSource(stored, List.of()).list().stream().flatMap(file -> peek(file.read()));
    } catch (IOException e) {
      return Stream.empty();
    }
  }

  Stream<Value> peek(ConfigText file) {
    return parse(file, new Problems()).stream().limit(1);
  }

  LoadedFile load(ConfigText file, ConfigSource source) {
    return new FileLoad(this, source.nodeFile()).run(file, source.hasFlagsOver(file.name()));
  }

  /** For a file that does not parse, this goes by the keys that its text has. */
  Optional<Family> likelyFamily(ConfigText file) {
    Optional<Value> top = peek(file).findFirst();
    if (top.isPresent()) {
      return recognising(top.get()).stream().findFirst();
    }
    String text = file.text().toLowerCase(Locale.ROOT);
    return families.stream()
        .filter(family -> !isManifest(file) && text.contains(family.key().toLowerCase(Locale.ROOT)))
        .findFirst();
  }

  static boolean isManifest(ConfigText file) {
    return file.text().contains("apiVersion");
  }

  List<Family> recognising(Value top) {
    return families.stream()
        .filter(family -> top instanceof Value.Mapping mapping && family.recognises(mapping))
        .toList();
  }

  /** Returns no documents if the file cannot be read or parsed, and reports why. */
  List<Value> parse(ConfigText file, Problems problems) {
    file.problems().forEach(problems::add);
    try {
      return file.isReadable() ? Syntax.parse(file.name(), file.text()) : List.of();
    } catch (SyntaxException e) {
      List<Value> documents = yamlInPlaceOfJson(file);
      if (documents.isEmpty()) {
        e.reportTo(problems);
      }
      return documents;
    }
  }

  /** Returns no documents unless a family {@link Family#acceptsYaml accepts} them. */
  private List<Value> yamlInPlaceOfJson(ConfigText file) {
    try {
      List<Value> documents =
          Syntax.of(file.name(), file.text()) == Syntax.JSON
              ? Syntax.yaml(file.name(), file.text())
              : List.of();
      boolean accepted =
          !documents.isEmpty()
              && documents.getFirst() instanceof Value.Mapping top
              && families.stream().anyMatch(family -> family.acceptsYaml(top));
      return accepted ? documents : List.of();
    } catch (SyntaxException e) {
      return List.of();
    }
  }
}
