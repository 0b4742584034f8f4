package dev.holdfast.plugin.config;

import dev.holdfast.plugin.family.Family;
import dev.holdfast.plugin.syntax.Problems;
import dev.holdfast.plugin.syntax.StrictJson;
import dev.holdfast.plugin.syntax.Syntax;
import dev.holdfast.plugin.syntax.SyntaxException;
import dev.holdfast.plugin.syntax.Value;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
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

  /** Returns nothing for a manifest, and for a file that does not parse. */
  Optional<Family> familyOf(ConfigText file) {
    return peek(file).flatMap(top -> recognising(top).stream()).findFirst();
  }

  List<Family> recognising(Value top) {
    return families.stream()
        .filter(family -> top instanceof Value.Mapping mapping && family.recognises(mapping))
        .toList();
  }

  /** Returns no documents if the file cannot be read or parsed, and reports why. */
  List<Value> parse(ConfigText file, Problems problems) {
    file.problems().forEach(problems::add);
    if (!file.isReadable()) {
      return List.of();
    }
    try {
      List<Value> documents = Syntax.parse(file.name(), file.text());
      if (Syntax.of(file.name(), file.text()) == Syntax.JSON
          && recognising(documents.getFirst()).stream().noneMatch(Family::acceptsYaml)) {
        StrictJson.check(file.name(), file.text());
      }
      return documents;
    } catch (SyntaxException e) {
      e.reportTo(problems);
      return List.of();
    }
  }
}
