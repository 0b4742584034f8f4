package dev.holdfast.plugin.config;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.config.ConfigSource.ConfigFile;
import dev.holdfast.plugin.core.model.Location;
import dev.holdfast.plugin.family.Family;
import dev.holdfast.plugin.family.Family.FileDefinition;
import dev.holdfast.plugin.family.FlagReader;
import dev.holdfast.plugin.family.NodeSelector;
import dev.holdfast.plugin.syntax.Field;
import dev.holdfast.plugin.syntax.Limits;
import dev.holdfast.plugin.syntax.Problems;
import dev.holdfast.plugin.syntax.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Collects the configs of one file. A manifest can have several. */
final class FileLoad {
  private final Problems problems = new Problems();
  private final List<LoadedFile.Part> parts = new ArrayList<>();
  private final Map<String, NodeSelector> selectors = new HashMap<>();
  private final ConfigLoader loader;
  private final List<Family> families;
  private final NodeFile nodeFile;
  private ConfigSize expanded = ConfigSize.NONE;

  FileLoad(ConfigLoader loader, NodeFile nodeFile) {
    this.loader = loader;
    this.families = loader.families();
    this.nodeFile = nodeFile;
  }

  LoadedFile run(ConfigText file, boolean ownFlags) {
    List<Value> documents = loader.parse(file, problems);
    Manifest manifest = Manifest.of(documents);
    Map<FlagReader, List<FlagReader.Container>> flags = flagsIn(manifest.containers(), problems);
    if (!manifest.configMaps().isEmpty() || !flags.isEmpty()) {
      List<ConfigText> files = manifest.files(file.name(), problems);
      readManifest(
          file.name(),
          manifest.hasFilePerNode() && lacksNodeFile(file.name(), files)
              ? List.of()
              : forNode(files),
          manifest.containers(),
          flags,
          ownFlags);
    } else {
      read(file.name(), documents, List.of(), ownFlags);
    }
    if (parts.isEmpty() && expanded.isWithinLimits()) {
      return LoadedFile.empty(file.name(), selectors, problems.all());
    }
    long bytes = Math.max(file.text().length(), expanded.bytes());
    return new LoadedFile(
        file,
        List.copyOf(parts),
        selectors,
        problems.all(),
        problems.ignoredKeys(),
        new ConfigSize(bytes, expanded.values()));
  }

  private boolean lacksNodeFile(String manifest, List<ConfigText> files) {
    Optional<String> node =
        nodeFile
            .nodeName()
            .filter(_ -> files.stream().noneMatch(file -> nodeFile.isNamed(file.name())));
    node.ifPresent(name ->
        problems.warning(
            Location.of(manifest),
            "has a file for each node and none for "
                + Text.quote(name)
                + ", so nothing is served; add one"));
    return node.isPresent();
  }

  private List<ConfigText> forNode(List<ConfigText> files) {
    List<ConfigFile> all =
        files.stream().map(file -> new ConfigFile(file.name(), () -> file)).toList();
    return nodeFile.narrow(all, Set.of(), loader).stream().map(ConfigFile::read).toList();
  }

  private void readManifest(
      String name,
      List<ConfigText> files,
      List<FlagReader.Container> containers,
      Map<FlagReader, List<FlagReader.Container>> flags,
      boolean ownFlags) {
    int configs = files.size() + flags.values().stream().mapToInt(List::size).sum();
    if (configs > Limits.FILES) {
      problems.error(
          Location.of(name),
          "holds " + configs + " configs, and at most " + Limits.FILES + " are read; remove some");
      return;
    }
    files.forEach(file ->
        read(file.name(), loader.parse(file, problems), containers, ownFlags || !flags.isEmpty()));
    flags.forEach((reader, withFlags) ->
        reader
            .documents(name, withFlags, files.stream().flatMap(loader::peek), problems)
            .forEach(document -> read(name, List.of(document), List.of(), ownFlags)));
  }

  /**
   * With {@code flagsWin}, the config is ignored if its family can take flags.
   *
   * @param containers those in the same manifest, whose settings apply to the config
   */
  private void read(
      String name, List<Value> documents, List<FlagReader.Container> containers, boolean flagsWin) {
    if (documents.isEmpty()) {
      return;
    }
    Value top = documents.getFirst();
    if (loader.recognising(top).isEmpty()
        && new NestedConfigs(loader, this::hasFlags, problems).refuse(documents)) {
      return;
    }
    if (documents.stream().allMatch(Manifest::isKubernetesObject)) {
      String flags = flagReaders().map(FlagReader::flag).collect(Collectors.joining(" or "));
      problems.error(
          top.at(),
          "this manifest has no ConfigMap and no "
              + flags
              + " argument; use the file that has the config");
      return;
    }
    if (documents.size() > 1) {
      problems.warning(
          documents.get(1).at(),
          "only the first YAML document is read; put this one in a file of its own");
    }
    // If the file is rejected, its selector still decides which nodes report that.
    Field.root(top, new Problems())
        .object()
        .map(keys -> NodeSelector.read(keys, /* anyLabel= */ false))
        .filter(selector -> !selector.isEmpty())
        .ifPresent(selector -> selectors.put(name, selector));
    familyOf(top)
        .ifPresent(family -> {
          Optional<FlagReader> flags = family.flagReader();
          if (flagsWin && flags.isPresent()) {
            problems.warning(Location.of(name), flags.get().replacedFileWarning());
            return;
          }
          Optional<Value> config =
              flags.isPresent()
                  ? flags.get().withSettings(top, containers, problems)
                  : Optional.of(top);
          expanded = expanded.plus(ConfigSize.of(top));
          // Past the limits, ConfigFiles refuses the file, so its pools need not be built.
          if (config.isPresent() && expanded.isWithinLimits()) {
            FileDefinition definition = family.read(name, Field.root(config.get(), problems));
            parts.add(new LoadedFile.Part(family, definition, nodeFile.isNamed(name)));
            selectors.put(name, definition.nodeSelector());
          }
        });
  }

  /** Reports an error unless exactly one family recognises the document. */
  private Optional<Family> familyOf(Value top) {
    List<Family> matching = loader.recognising(top);
    if (matching.isEmpty()) {
      String found =
          top instanceof Value.Mapping mapping && !mapping.entries().isEmpty()
              ? "the top-level keys "
                  + Text.some(
                      mapping.entries().stream().map(entry -> Text.quote(entry.key())).toList(), 5)
              : top.describe();
      problems.error(
          top.at(),
          "found " + found + "; a config file is an object with one of the keys " + keys(families));
    } else if (matching.size() > 1) {
      problems.error(
          top.at(),
          "found the keys "
              + keys(matching)
              + ", which belong to different plugins; give each a file of its own");
    }
    return matching.size() == 1 ? Optional.of(matching.getFirst()) : Optional.empty();
  }

  private boolean hasFlags(Value list) {
    return !flagsIn(List.of(Manifest.arguments(list)), new Problems()).isEmpty();
  }

  private Stream<FlagReader> flagReaders() {
    return families.stream().flatMap(family -> family.flagReader().stream());
  }

  private Map<FlagReader, List<FlagReader.Container>> flagsIn(
      List<FlagReader.Container> containers, Problems problems) {
    Map<FlagReader, List<FlagReader.Container>> flags = new LinkedHashMap<>();
    flagReaders().forEach(reader -> flags.put(reader, reader.select(containers, problems)));
    flags.values().removeIf(List::isEmpty);
    return flags;
  }

  private static String keys(List<Family> families) {
    return families.stream().map(Family::key).collect(Collectors.joining(", "));
  }
}
