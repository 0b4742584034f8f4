package dev.holdfast.watchdog.expect;

import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.observe.DraView;
import dev.holdfast.watchdog.observe.Observation;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Decides which resources are other vendors' and are guarded, and records their highest counts. */
final class ThirdPartyResources {
  private final Set<String> named;
  private final Set<String> declared;
  private final HighestCounts highest;
  private final Set<String> everOwn = new HashSet<>();
  private Set<String> guarded;
  private boolean hasObserved;

  /**
   * @param named those in WATCHDOG_EXPECT
   * @param withRemedy those that have a reconnect or a pod deletion set up
   */
  ThirdPartyResources(Set<String> named, Set<String> withRemedy, HighestCounts highest) {
    this.named = named;
    this.declared = new TreeSet<>(withRemedy);
    named.stream().filter(DraView::isDriver).forEach(declared::add);
    this.highest = highest;
    this.guarded = declared;
  }

  /** The checkpoint explains an empty resource, and names those that the kubelet does not show. */
  boolean needsCheckpoint(Observation observed) {
    if (guardsAll(observed) && (!hasObserved || observed.kubelet().listed().isEmpty())) {
      return true;
    }
    return guarded.stream()
        .anyMatch(name -> !DraView.isDriver(name) && observed.listedCount(name).orElse(1) == 0);
  }

  /** {@code own} are the resources that Holdfast's plugin serves, or was last known to. */
  Set<String> update(Observation observed, Set<String> own) {
    hasObserved = true;
    everOwn.addAll(own);
    Set<String> names = new TreeSet<>(declared);
    if (guardsAll(observed)) {
      recordCheckpointed(observed);
      names.addAll(highest.all().keySet());
      observed.kubelet().listed().ifPresent(listed -> names.addAll(listed.keySet()));
    }
    named.stream().filter(name -> isAnotherVendors(name, observed)).forEach(names::add);
    names.removeAll(own);
    if (!own.isEmpty()) {
      highest.removeIf(own::contains);
    }
    names.forEach(name -> record(name, observed.listedCount(name).orElse(0)));
    guarded = names;
    return names;
  }

  int highest(String resource) {
    return highest
        .preview(ResourceStatus.newBuilder().setName(resource).build(), gone -> gone)
        .devices();
  }

  private boolean guardsAll(Observation observed) {
    return observed.isWatchdogOnly() && named.stream().allMatch(DraView::isDriver);
  }

  /**
   * Beside Holdfast's plugin, a resource counts as another vendor's if the kubelet lists it and
   * Holdfast's plugin has never served it.
   */
  private boolean isAnotherVendors(String name, Observation observed) {
    // A new pod knows the old pod's resources only from the counts that it has stored.
    boolean ownAreKnown = observed.hasRole(Role.ROLE_OWNER) || !everOwn.isEmpty();
    return observed.isWatchdogOnly()
        || highest.all().containsKey(name)
        || (ownAreKnown && !everOwn.contains(name) && observed.listedCount(name).orElse(0) > 0);
  }

  /**
   * Takes the first count of a resource from the kubelet's checkpoint. A known resource is left
   * alone, because the checkpoint can still have the count that the operator has said to forget.
   */
  private void recordCheckpointed(Observation observed) {
    Set<String> known = highest.all().keySet();
    observed
        .kubelet()
        .checkpointed()
        .orElse(Map.of())
        .forEach((name, count) -> {
          if (count > 0 && !known.contains(name)) {
            record(name, count);
          }
        });
  }

  private void record(String name, int count) {
    if (count > 0) {
      var _ =
          highest.record(
              ResourceStatus.newBuilder().setName(name).setHealthy(count).build(), gone -> gone);
    }
  }
}
