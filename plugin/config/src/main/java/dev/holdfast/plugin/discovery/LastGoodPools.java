package dev.holdfast.plugin.discovery;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.plugin.config.ConfigFiles;
import dev.holdfast.plugin.config.ConfigText;
import dev.holdfast.plugin.config.PoolVersion;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.PoolOrigin;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Remembers the last good version of each pool that the node serves, also across restarts. */
final class LastGoodPools {
  /** What is known of a version. The names are stored on nodes, in lower case. */
  enum State {
    /** It has not been seen with a device. */
    UNUSED,
    /** It has had devices. */
    GOOD,
    /** It has no devices, and that is meant. */
    EMPTIED
  }

  /** {@code moved} is as in {@link PoolOrigin}. */
  record Entry(PoolVersion version, State state, int moved) {
    Entry(PoolVersion version, State state) {
      this(version, state, 0);
    }

    boolean hasSameSettings(PoolVersion other) {
      return version.equals(other)
          || version.definition().fingerprint().equals(other.definition().fingerprint());
    }
  }

  private final Storage storage;
  private List<Entry> entries = List.of();
  private List<Entry> saved = List.of();

  LastGoodPools(Storage storage) {
    this.storage = storage;
  }

  /** In the order of discovery. */
  List<Entry> entries() {
    return entries;
  }

  Optional<Entry> find(ResourceName name) {
    return entries.stream().filter(entry -> entry.version().name().equals(name)).findFirst();
  }

  /** Records what a scan has found for each of the chosen versions. */
  void record(PoolChoice choice, List<Pool> pools) {
    List<Entry> next = new ArrayList<>();
    for (int i = 0; i < pools.size(); i++) {
      PoolVersion version = choice.versions().get(i);
      Optional<Entry> old = find(version.name());
      if (pools.get(i).devices().healthyCount() > 0) {
        next.add(new Entry(version, State.GOOD));
      } else if (choice.released().containsKey(version.name())
          || version.definition().isEmptied()) {
        next.add(
            new Entry(version, State.EMPTIED, choice.released().getOrDefault(version.name(), 0)));
      } else if (old.isPresent() && old.get().hasSameSettings(version)) {
        next.add(new Entry(version, old.get().state(), old.get().moved()));
      } else {
        // While the hardware is away, it cannot be told whether an edit selects it. So the version
        // before the edit stays the last good one.
        next.add(
            old.filter(entry -> entry.state() == State.GOOD)
                .orElse(new Entry(version, State.UNUSED)));
      }
    }
    entries = next;
  }

  /** A node that has not stored this file yet starts from the pools of its stored config. */
  void load(ConfigFiles files, Supplier<List<PoolVersion>> ofStoredConfig) {
    JsonValue stored = storage.read();
    if (!stored.isPresent()) {
      entries = ofStoredConfig.get().stream().map(pool -> new Entry(pool, State.UNUSED)).toList();
      return;
    }
    List<List<PoolVersion>> byFile =
        stored.get("files").items().stream()
            .map(file -> files.poolsIn(file.get("name").text(), file.get("text").text()))
            .toList();
    entries = stored.get("pools").items().stream().flatMap(pool -> read(pool, byFile)).toList();
    saved = entries;
  }

  void save() {
    if (entries.equals(saved)) {
      return;
    }
    List<ConfigText> files =
        entries.stream().map(each -> each.version().file()).distinct().toList();
    storage.write(
        Json.object()
            .with(
                "files",
                files.stream()
                    .map(file -> Json.object().with("name", file.name()).with("text", file.text()))
                    .toList())
            .with("pools", entries.stream().map(entry -> toJson(entry, files)).toList()));
    saved = entries;
  }

  private static Object toJson(Entry entry, List<ConfigText> files) {
    return Json.object()
        .with("resource", entry.version().name().toString())
        .with("file", files.indexOf(entry.version().file()))
        .with("config", entry.version().config())
        .with("state", nameOf(entry.state()))
        .with("moved", entry.moved());
  }

  private static Stream<Entry> read(JsonValue json, List<List<PoolVersion>> byFile) {
    State state =
        Stream.of(State.values())
            .filter(each -> nameOf(each).equals(json.get("state").text()))
            .findFirst()
            .orElse(State.UNUSED);
    return byFile.stream()
        .skip(Math.max(0, json.get("file").number()))
        .limit(1)
        .flatMap(List::stream)
        .filter(version ->
            version.name().toString().equals(json.get("resource").text())
                && version.config().equals(json.get("config").text()))
        .limit(1)
        .map(version -> new Entry(version, state, (int) json.get("moved").number()));
  }

  private static String nameOf(State state) {
    return state.name().toLowerCase(Locale.ROOT);
  }
}
