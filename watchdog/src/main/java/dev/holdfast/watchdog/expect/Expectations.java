package dev.holdfast.watchdog.expect;

import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.PluginView;
import java.util.HashMap;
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

  private final List<ExpectRule> rules;
  private final Peaks peaks;
  private final PciCensus pci;

  public Expectations(List<ExpectRule> rules, Peaks peaks, PciCensus pci) {
    this.rules = List.copyOf(rules);
    this.peaks = peaks;
    this.pci = pci;
  }

  /** The resources that the operator has named. */
  public Set<String> named() {
    return rules.stream().map(ExpectRule::resource).collect(Collectors.toCollection(TreeSet::new));
  }

  /** A resource whose count cannot be told now has no entry. */
  public Map<String, Expected> of(Observation seen) {
    Map<String, Expected> expected = new TreeMap<>();
    Map<String, Peaks.Peak> served = new HashMap<>();
    // An old pod that is handing over must not write over its successor's memory.
    for (ResourceStatus resource :
        seen.status()
            .filter(status -> status.getRole() == Role.ROLE_OWNER)
            .map(PluginStatus::getResourcesList)
            .orElse(List.of())) {
      Peaks.Peak peak =
          peaks.raise(
              resource.getName(),
              resource.getConfigFingerprint(),
              resource.getHealthy(),
              resource.getAdapters());
      served.put(resource.getName(), peak);
      expected.put(resource.getName(), new Expected(peak.devices(), REMEMBERED, peak.adapters()));
    }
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
                      .raise(
                          rule.resource(),
                          "",
                          seen.kubeletCount(rule.resource())
                              .orElse(seen.nodeCount(rule.resource()).orElse(0)),
                          0)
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
