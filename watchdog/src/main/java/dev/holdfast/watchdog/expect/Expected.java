package dev.holdfast.watchdog.expect;

/**
 * How many devices a resource should have.
 *
 * @param source where the number comes from, in words
 * @param adapters the most adapters that a shared pool has had
 * @param thirdParty whether another vendor's plugin or driver serves it
 * @param withdrawn whether the config has taken it off the node while pods still hold it
 */
public record Expected(
    int count, String source, int adapters, boolean thirdParty, boolean withdrawn) {
  public Expected(int count, String source, int adapters, boolean thirdParty) {
    this(count, source, adapters, thirdParty, false);
  }

  /** For a resource of Holdfast's own plugin. */
  public Expected(int count, String source, int adapters) {
    this(count, source, adapters, false);
  }

  Expected asWithdrawn() {
    return new Expected(count, source, adapters, thirdParty, true);
  }
}
