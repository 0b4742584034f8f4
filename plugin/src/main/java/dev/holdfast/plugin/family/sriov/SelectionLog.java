package dev.holdfast.plugin.family.sriov;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.family.PoolBuilder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Says what became of a pool's devices, in a number of lines that does not grow with theirs. */
final class SelectionLog {
  private static final int MAX_LINES = 32;
  private static final int MAX_REASONS = 8;

  private record Reason(String verb, String why) {}

  private final PoolBuilder pool;
  private final Map<Reason, List<String>> missing = new LinkedHashMap<>();
  private int taken;
  private int unmatched;

  SelectionLog(PoolBuilder pool) {
    this.pool = pool;
  }

  void took(Candidate device) {
    if (++taken <= MAX_LINES) {
      pool.explain("took " + device.label());
    }
  }

  void unmatched(Candidate device, SelectorKey key) {
    if (++unmatched <= MAX_LINES) {
      pool.explain("left " + device.label() + ": does not match " + key.key());
    }
  }

  /** The selectors match the device, and yet the pool cannot give it out. */
  void missing(String verb, Candidate device, String why) {
    missing.computeIfAbsent(new Reason(verb, why), _ -> new ArrayList<>()).add(device.id());
  }

  void close() {
    if (taken > MAX_LINES) {
      pool.explain("took " + (taken - MAX_LINES) + " more");
    }
    if (unmatched > MAX_LINES) {
      pool.explain("left " + (unmatched - MAX_LINES) + " more that do not match");
    }
    missing.entrySet().stream()
        .limit(MAX_REASONS)
        .forEach(entry ->
            pool.shortfall(
                entry.getKey().verb()
                    + " "
                    + Text.some(entry.getValue(), 4)
                    + ": "
                    + entry.getKey().why()));
    int untold = missing.values().stream().skip(MAX_REASONS).mapToInt(List::size).sum();
    if (untold > 0) {
      pool.shortfall(untold + " more cannot be given out");
    }
  }
}
