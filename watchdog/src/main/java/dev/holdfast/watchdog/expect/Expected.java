package dev.holdfast.watchdog.expect;

import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.watchdog.hardware.Failures;
import java.util.OptionalInt;

/**
 * What a resource should have, and which of its hardware does not work.
 *
 * @param source where {@code count} comes from, in words
 * @param adapters the most adapters that a shared pool has had
 * @param thirdParty whether another vendor's plugin or driver serves it
 * @param withdrawn whether the config has taken it off the node while pods still hold it
 * @param declaredAdapters from WATCHDOG_EXPECT; it replaces {@code adapters}
 */
public record Expected(
    int count,
    String source,
    int adapters,
    boolean thirdParty,
    boolean withdrawn,
    OptionalInt declaredAdapters,
    Failures failures) {
  public Expected(int count, String source, int adapters, boolean thirdParty) {
    this(count, source, adapters, thirdParty, false, OptionalInt.empty(), Failures.NONE);
  }

  /** For a resource of Holdfast's own plugin. */
  public Expected(int count, String source, int adapters) {
    this(count, source, adapters, false);
  }

  public Expected asWithdrawn() {
    return new Expected(count, source, adapters, thirdParty, true, declaredAdapters, failures);
  }

  /** How many fewer adapters the pool has than it should; 0 or less if it has enough. */
  public int lackingAdapters(ResourceStatus pool) {
    return declaredAdapters.orElse(pool.hasAdapters() ? adapters : 0) - pool.getAdapters();
  }

  Expected declaring(int declared) {
    return new Expected(
        count, source, adapters, thirdParty, withdrawn, OptionalInt.of(declared), failures);
  }

  Expected with(Failures found) {
    return new Expected(count, source, adapters, thirdParty, withdrawn, declaredAdapters, found);
  }
}
