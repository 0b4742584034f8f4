package dev.holdfast.plugin.family.sriov;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.model.Pool;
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
    WITHHELD,
    UNHEALTHY
  }

  private record Reason(State state, String why) {
    Pool.Line line(List<String> ids) {
      String text = Text.some(ids, 4) + ": " + why;
      return switch (state) {
        case LEFT_OUT -> Pool.Line.left(text);
        case WAITING -> Pool.Line.of("waiting for " + text);
        case WITHHELD -> Pool.Line.of("withheld " + text);
        case UNHEALTHY -> Pool.Line.of("unhealthy " + text);
      };
    }
  }

  private final PoolBuilder pool;
  private final Map<Reason, List<String>> unavailable = new LinkedHashMap<>();
  private int taken;
  private int unmatched;
  private int unlisted;
  private int fewestMisses = Integer.MAX_VALUE;

  SelectionLog(PoolBuilder pool) {
    this.pool = pool;
  }

  void took(Candidate device) {
    if (++taken <= MAX_LINES) {
      pool.explain("took " + device.label());
    }
  }

  /** Past the limit it keeps only a device that came nearer than all before it. */
  void unmatched(Candidate device, SelectorKey key, int misses) {
    if (++unmatched <= MAX_LINES || misses < fewestMisses) {
      pool.explain(Pool.Line.missed(device.label() + ": does not match " + key.key(), misses));
    } else {
      unlisted++;
    }
    fewestMisses = Math.min(fewestMisses, misses);
  }

  void unavailable(State state, Candidate device, String why) {
    unavailable.computeIfAbsent(new Reason(state, why), _ -> new ArrayList<>()).add(device.id());
  }

  /** Writes the lines that sum up. Call it last. */
  void finish() {
    if (taken > MAX_LINES) {
      pool.explain("took " + (taken - MAX_LINES) + " more");
    }
    if (unlisted > 0) {
      pool.explain(Pool.Line.missed(unlisted + " more that do not match", Integer.MAX_VALUE));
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
