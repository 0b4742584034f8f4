package dev.holdfast.plugin.config;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.family.Family;
import dev.holdfast.plugin.model.Limits;
import dev.holdfast.plugin.model.Location;
import dev.holdfast.plugin.model.Problems;
import dev.holdfast.plugin.syntax.Field;
import dev.holdfast.plugin.syntax.Value;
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

  public List<Family> families() {
    return families;
  }

  LoadedFile load(ConfigText text) {
    Problems problems = new Problems();
    List<ConfigSize> sizes = new ArrayList<>();
    List<Value> documents = text.documents(problems);
    List<Value.Mapping> configMaps =
        documents.stream().flatMap(document -> Manifests.configMaps(document).stream()).toList();
    List<DeviceFlags> containers =
        documents.stream()
            .flatMap(document -> Manifests.objects(document).stream())
            .flatMap(object -> DeviceFlags.in(object).stream())
            .toList();
    containers.forEach(container -> container.warnOfUnapplied(problems));
    List<DeviceFlags> flags = containers.stream().filter(DeviceFlags::hasDevices).toList();
    List<LoadedFile.Part> parts =
        configMaps.isEmpty() && flags.isEmpty()
            ? read(text.name(), documents, text.besideFlags(), sizes, problems).stream().toList()
            : readManifest(text, configMaps, flags, sizes, problems);
    ConfigSize expanded = total(sizes);
    if (parts.isEmpty() && expanded.isWithinLimits()) {
      return LoadedFile.empty(text.name(), problems.all());
    }
    long bytes = Math.max(ConfigSize.storedBytes(text.text()), expanded.bytes());
    return new LoadedFile(text, parts, problems.all(), new ConfigSize(bytes, expanded.values()));
  }

  private List<LoadedFile.Part> readManifest(
      ConfigText text,
      List<Value.Mapping> configMaps,
      List<DeviceFlags> flags,
      List<ConfigSize> sizes,
      Problems problems) {
    List<ConfigText> files =
        configMaps.stream()
            .flatMap(configMap -> Manifests.files(text.name(), configMap, problems).stream())
            .toList();
    if (files.size() + flags.size() > Limits.FILES) {
      problems.error(
          Location.of(text.name()),
          "holds "
              + (files.size() + flags.size())
              + " configs, and at most "
              + Limits.FILES
              + " are read; remove some");
      return List.of();
    }
    List<LoadedFile.Part> parts = new ArrayList<>();
    for (ConfigText file : files) {
      read(
              file.name(),
              file.documents(problems),
              text.besideFlags() || !flags.isEmpty(),
              sizes,
              problems)
          .ifPresent(parts::add);
    }
    Optional<Value.Scalar> domain =
        flags.isEmpty() ? Optional.empty() : DeviceFlags.domainIn(files.stream());
    for (DeviceFlags container : flags) {
      read(
              text.name(),
              List.of(container.document(text.name(), domain, problems)),
              text.besideFlags(),
              sizes,
              problems)
          .ifPresent(parts::add);
    }
    return parts;
  }

  /** Adds to {@code sizes}, which has one entry for each config of the same file. */
  private Optional<LoadedFile.Part> read(
      String name,
      List<Value> documents,
      boolean besideFlags,
      List<ConfigSize> sizes,
      Problems problems) {
    if (documents.isEmpty()) {
      return Optional.empty();
    }
    if (documents.stream().allMatch(Manifests::isObject)) {
      problems.error(
          documents.getFirst().at(),
          "this manifest has no ConfigMap and no --device argument; use the file that has the"
              + " config");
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
    if (claiming.size() == 1
        && besideFlags
        && claiming.getFirst().key().equals(DeviceFlags.REPLACED_KEY)) {
      problems.warning(
          Location.of(name),
          "--device flags replace the devices of this file, and only its domain is read, at"
              + " start-up; keep all devices in one of the two places");
      return Optional.empty();
    }
    if (claiming.size() == 1) {
      sizes.add(ConfigSize.of(top));
      if (!total(sizes).isWithinLimits()) {
        // ConfigFiles refuses the file by its size, so its pools need not be built.
        return Optional.empty();
      }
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

  private static ConfigSize total(List<ConfigSize> sizes) {
    return sizes.stream().reduce(ConfigSize.NONE, ConfigSize::plus);
  }

  private static String keys(List<Family> families) {
    return families.stream().map(Family::key).collect(Collectors.joining(", "));
  }
}
