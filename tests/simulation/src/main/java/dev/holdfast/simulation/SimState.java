package dev.holdfast.simulation;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.testkit.Unchecked;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;

/** One process's use of a state directory that can be full. */
final class SimState {
  private final BooleanSupplier full;
  private final Flaw flaw;
  private final Map<String, String> disk;
  private final Map<String, String> unwritten = new TreeMap<>();

  SimState(SimNode node, Map<String, String> disk) {
    this(disk, () -> node.fullDisks > 0, node.flaw);
  }

  SimState(Map<String, String> disk, BooleanSupplier full, Flaw flaw) {
    this.full = full;
    this.flaw = flaw;
    this.disk = disk;
  }

  Storage open(String name) {
    return new Storage() {
      @Override
      public JsonValue read() {
        return Unchecked.get(() -> Json.parse(disk.getOrDefault(name, "null")));
      }

      @Override
      public boolean write(Object data) {
        String text = Json.compact(data);
        boolean stored = !full.getAsBoolean() || text.equals(disk.get(name));
        unwritten.remove(name);
        (stored ? disk : unwritten).put(name, text);
        return stored;
      }
    };
  }

  boolean hasUnwritten() {
    return !unwritten.isEmpty();
  }

  Optional<String> flush() {
    if (!full.getAsBoolean() && flaw != Flaw.WRITES_ONCE) {
      disk.putAll(unwritten);
      unwritten.clear();
    }
    return unwritten.isEmpty() ? Optional.empty() : Optional.of("no space left");
  }
}
