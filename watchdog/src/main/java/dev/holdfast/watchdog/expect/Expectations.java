package dev.holdfast.watchdog.expect;

import dev.holdfast.proto.control.NodeFault;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.PluginView;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * Says how many devices each resource should have: the operator's rule, else the most it has had.
 */
public final class Expectations {
  private static final String REMEMBERED = "the most this node has had";

  private static final String SELECTED = "the hardware that its config selects";

  private final List<ExpectRule> rules;
  private final HighestCounts peaks;
  private final PciCounter pci;
  private boolean ownedBefore;
  private List<String> leftBehind = List.of();

  public Expectations(List<ExpectRule> rules, HighestCounts peaks, PciCounter pci) {
    this.rules = List.copyOf(rules);
    this.peaks = peaks;
    this.pci = pci;
  }

  /** The resources that the operator has named. */
  public Set<String> named() {
    return rules.stream().map(ExpectRule::resource).collect(Collectors.toCollection(TreeSet::new));
  }

  /** The resources of the pod before this one that the last look has found gone from the config. */
  public List<String> leftBehind() {
    return leftBehind;
  }

  /** A resource whose count cannot be told now has no entry. */
  public Map<String, Expected> of(Observation seen) {
    Map<String, Expected> expected = remembered(seen);
    Map<String, Expected> served = Map.copyOf(expected);
    for (String resource : named()) {
      List<ExpectRule> own =
          rules.stream().filter(rule -> rule.resource().equals(resource)).toList();
      Optional<ExpectRule> rule =
          own.stream()
              .filter(
                  candidate -> seen.labels().isEmpty() || candidate.appliesTo(seen.labels().get()))
              .findFirst();
      if (rule.isPresent()
          && !(rule.get().source() instanceof ExpectRule.Remembered
              && served.containsKey(resource))) {
        int adapters = served.containsKey(resource) ? served.get(resource).adapters() : 0;
        expected.remove(resource);
        if (rule.get().label().isEmpty() || seen.labels().isPresent()) {
          count(rule.get(), seen)
              .ifPresent(count ->
                  expected.put(
                      resource, new Expected(count, source(rule.get().source()), adapters)));
        }
      }
    }
    return expected;
  }

  /** What Holdfast's own plugin has had, also while it is away. */
  private Map<String, Expected> remembered(Observation seen) {
    Map<String, Expected> expected = new TreeMap<>();
    if (seen.plugin() instanceof PluginView.Foreign) {
      return expected;
    }
    Optional<PluginStatus> status = seen.status();
    // Of two pods only one writes, so that neither writes over the other's memory.
    boolean owns = status.filter(plugin -> plugin.getRole() == Role.ROLE_OWNER).isPresent();
    boolean newOwner = owns && !ownedBefore;
    if (newOwner) {
      peaks.recall();
    }
    ownedBefore = status.isEmpty() ? ownedBefore : owns;
    // A pool has been removed only if the whole config is understood, and does not have it.
    boolean understood = status.filter(Expectations::knowsItsPools).isPresent();
    List<String> dropped =
        understood && owns ? peaks.retain(name -> seen.sent(name).isPresent()) : List.of();
    leftBehind = newOwner ? dropped : List.of();
    if (!understood) {
      peaks
          .all()
          .forEach((name, peak) ->
              expected.put(name, new Expected(peak.devices(), REMEMBERED, peak.adapters())));
    }
    for (ResourceStatus resource : status.map(PluginStatus::getResourcesList).orElse(List.of())) {
      HighestCounts.Peak peak = peaks.see(resource, owns);
      // A pool that has some devices does its work while others wait to pass to it.
      int waiting = resource.getHealthy() > 0 ? resource.getPending() : 0;
      expected.put(
          resource.getName(),
          new Expected(
              peak.devices() - waiting,
              peak.devices() == resource.getSelected() ? SELECTED : REMEMBERED,
              peak.adapters()));
    }
    return expected;
  }

  private static boolean knowsItsPools(PluginStatus plugin) {
    return plugin.getConfigFilesList().stream()
            .allMatch(file -> file.getErrorsCount() == 0 || file.getServingLastGood())
        && plugin.getFaultsList().stream()
            .noneMatch(fault -> fault.getKind() == NodeFault.Kind.LABELS_UNKNOWN)
        // Beside an old pod, no config at all is a wrong path or ConfigMap.
        && (plugin.getRole() == Role.ROLE_OWNER || plugin.getConfigFilesCount() > 0);
  }

  private OptionalInt count(ExpectRule rule, Observation seen) {
    return switch (rule.source()) {
      case ExpectRule.Fixed fixed -> OptionalInt.of(fixed.count());
      case ExpectRule.FromLabel label ->
          seen.labels()
              .map(labels -> labels.get(label.key()))
              .filter(value -> value.matches("[0-9]{1,4}"))
              .map(value -> OptionalInt.of(Integer.parseInt(value) * label.multiplier()))
              .orElse(OptionalInt.empty());
      case ExpectRule.FromPci census ->
          pci.count(census.vendor(), census.classPrefix()).stream()
              .map(count -> count * census.multiplier())
              .findFirst();
      case ExpectRule.Remembered _ ->
          seen.plugin() instanceof PluginView.Foreign
              ? OptionalInt.of(
                  peaks
                      .see(
                          ResourceStatus.newBuilder()
                              .setName(rule.resource())
                              .setHealthy(
                                  seen.kubeletCount(rule.resource())
                                      .orElse(seen.nodeCount(rule.resource()).orElse(0)))
                              .build(),
                          true)
                      .devices())
              : OptionalInt.empty();
    };
  }

  private static String source(ExpectRule.Source source) {
    return switch (source) {
      case ExpectRule.Fixed _ -> "WATCHDOG_EXPECT";
      case ExpectRule.FromLabel label -> "the label " + label.key();
      case ExpectRule.FromPci census -> "the PCI functions of vendor " + census.vendor();
      case ExpectRule.Remembered _ -> REMEMBERED;
    };
  }
}
