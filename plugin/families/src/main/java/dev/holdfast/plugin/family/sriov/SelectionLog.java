package dev.holdfast.plugin.family.sriov;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.family.PoolBuilder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Explains what became of a pool's devices, in a number of lines that does not grow with theirs.
 */
final class SelectionLog {
  private static final int MAX_LINES = 32;
  private static final int MAX_REASONS = 8;

  /** Why a device that the selectors match cannot be given out. */
  enum State {
    LEFT_OUT,
    WAITING,
    UNHEALTHY
  }

  private record Reason(State state, String why) {
    String line(List<String> ids) {
      String text = Text.some(ids, 4) + ": " + why;
      return switch (state) {
        case LEFT_OUT -> "left " + text;
        case WAITING -> "waiting for " + text;

        case UNHEALTHY -> "unhealthy " + text;
      };
    }
  }

  private final PoolBuilder pool;
  private final Map<Reason, List<String>> unavailable = new LinkedHashMap<>();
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
      pool.unselected(device.label() + ": does not match " + key.key());
    }
  }

  void unavailable(State state, Candidate device, String why) {
    unavailable.computeIfAbsent(new Reason(state, why), _ -> new ArrayList<>()).add(device.id());
  }

  /** Writes the lines that sum up. Call it last. */
  void finish() {
    if (taken > MAX_LINES) {
      pool.explain("took " + (taken - MAX_LINES) + " more");
    }
    if (unmatched > MAX_LINES) {
      pool.unselected((unmatched - MAX_LINES) + " more that do not match");
    }
    unavailable.entrySet().stream()
        .limit(MAX_REASONS)
        .forEach(entry -> pool.shortfall(entry.getKey().line(entry.getValue())));
    int others = unavailable.values().stream().skip(MAX_REASONS).mapToInt(List::size).sum();
    if (others > 0) {
      pool.shortfall(others + " more cannot be given out");
    }
  }
}
