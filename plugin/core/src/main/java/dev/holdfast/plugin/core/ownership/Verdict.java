package dev.holdfast.plugin.core.ownership;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.core.model.Exclusion;
import dev.holdfast.plugin.core.model.Location;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.Problem;
import dev.holdfast.plugin.core.model.StartCheck;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What one pool may offer.
 *
 * @param warnings about its overlaps with other grants
 * @param notes about the nodes that it shares without saying so
 * @param lingering how many devices that it leaves out are still listed, because pods hold them
 * @param guard puts the check of Allocate around the pool's allocator, where one is needed
 */
public record Verdict(
    List<Exclusion> exclusions,
    List<String> warnings,
    List<String> notes,
    int lingering,
    StartCheck startCheck,
    UnaryOperator<Pool> guard) {
  /** By name, the excluded grants that every device gives. Only a new discovery can drop those. */
  public Map<String, Exclusion> poolWide() {
    return exclusions.stream()
        .filter(exclusion -> exclusion.ids().isEmpty())
        .collect(Collectors.toMap(Exclusion::name, exclusion -> exclusion, (first, _) -> first));
  }

  /** The warnings and notes, at the pool's place in its file. */
  public List<Problem> problems(ResourceName pool, Location at) {
    return Stream.concat(
            warnings.stream()
                .map(text -> new Problem(Problem.Severity.WARNING, at, pool + ": " + text)),
            notes.stream().map(text -> new Problem(Problem.Severity.NOTE, at, pool + ": " + text)))
        .toList();
  }

  /** {@code pool} must have been discovered without the {@link #poolWide} exclusions. */
  public Pool applyTo(Pool pool) {
    return guard.apply(pool.without(exclusions));
  }
}
