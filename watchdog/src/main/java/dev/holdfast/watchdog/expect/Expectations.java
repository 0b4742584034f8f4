package dev.holdfast.watchdog.expect;

import dev.holdfast.proto.control.NodeFault;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.alarm.Finding;
import dev.holdfast.watchdog.hardware.FailedDevice;
import dev.holdfast.watchdog.hardware.Failures;
import dev.holdfast.watchdog.hardware.HardwareHistory;
import dev.holdfast.watchdog.observe.DraView;
import dev.holdfast.watchdog.observe.Observation;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;

/**
 * Works out how many devices each resource should have: what WATCHDOG_EXPECT says, or else the most
 * that it has had on this node.
 */
public final class Expectations {
  private static final String HIGHEST = "the most this node has had";
  private static final String SELECTED = "the hardware that its config selects";

  /**
   * The expected counts for one observation.
   *
   * @param counts has no entry for a resource whose count cannot be told now
   * @param confirmedLosses the resources whose last good version serves, and of which
   *     WATCHDOG_EXPECT wants none on this node
   */
  public record Result(Map<String, Expected> counts, List<String> confirmedLosses) {}

  private final List<ExpectRule> rules;
  private final List<ExpectRule> adapterRules;
  private final Set<String> named;
  private final HighestCounts highest;
  private final ThirdPartyResources thirdParty;
  private final PciCounter pci;
  private final HardwareHistory hardware;
  private final List<Finding> findings;
  private boolean wasOwner;

  /** What the plugin's last answer made expected, of the pools that an upgrade adds. */
  private final Map<String, Expected> unrecorded = new TreeMap<>();

  /**
   * @param withRemedy the resources that have a reconnect or a pod deletion set up
   * @param highest the counts of Holdfast's own plugin
   * @param othersHighest the counts of other vendors
   */
  public Expectations(
      List<ExpectRule> rules,
      Set<String> withRemedy,
      HighestCounts highest,
      HighestCounts othersHighest,
      PciCounter pci,
      HardwareHistory hardware) {
    this.rules = rules.stream().filter(rule -> !rule.countsAdapters()).toList();
    this.adapterRules = rules.stream().filter(ExpectRule::countsAdapters).toList();
    this.hardware = hardware;
    this.findings = ExpectRule.deadEntries(rules);
    this.named =
        this.rules.stream().map(ExpectRule::resource).collect(Collectors.toUnmodifiableSet());
    this.highest = highest;
    this.thirdParty = new ThirdPartyResources(named, withRemedy, othersHighest);
    this.pci = pci;
  }

  /** What is wrong with WATCHDOG_EXPECT, although it can be used. */
  public List<Finding> findings() {
    return findings;
  }

  public boolean countsPciFunctions() {
    return rules.stream().anyMatch(rule -> rule.source() instanceof ExpectRule.FromPci);
  }

  public boolean needsCheckpoint(Observation observed) {
    return thirdParty.needsCheckpoint(observed);
  }

  /** Records the observed counts, and returns the expected ones. */
  public Result update(Observation observed) {
    hardware.begin(observed).forEach(highest::lower);
    Map<String, Expected> own = observed.isWatchdogOnly() ? Map.of() : recordOwn(observed);
    Set<String> others = thirdParty.update(observed, own.keySet());
    Map<String, Expected> counts = new TreeMap<>(own);
    others.stream()
        .filter(resource -> !named.contains(resource))
        .forEach(resource -> apply(ExpectRule.highest(resource), true, observed, counts));
    for (String resource : named) {
      firstRule(rules, resource, observed.labels())
          .ifPresent(rule -> apply(rule, others.contains(resource), observed, counts));
    }
    observed.thirdParty().dra().ifPresent(dra -> excuseServedByDra(dra, observed, counts));
    for (String resource : withdrawnInUse(observed)) {
      counts.put(
          resource, counts.getOrDefault(resource, new Expected(0, SELECTED, 0)).asWithdrawn());
    }
    adapterRules.stream()
        .map(ExpectRule::resource)
        .distinct()
        .flatMap(resource -> firstRule(adapterRules, resource, observed.labels()).stream())
        .forEach(rule -> declareAdapters(rule, observed, counts));
    counts.replaceAll((name, expected) -> expected.with(failures(name, expected, observed)));
    boolean complete =
        observed.labels().isPresent()
            && (observed.isWatchdogOnly()
                || observed.status().filter(Expectations::knowsItsPools).isPresent());
    hardware.end(Optional.of(Set.copyOf(counts.keySet())).filter(_ -> complete));
    return new Result(counts, confirmedLosses(observed, counts));
  }

  /** Records that another vendor's plugin was restarted for these devices. */
  public void recordRestart(String resource, List<FailedDevice> failed) {
    hardware.recordRestart(resource, failed);
  }

  private void declareAdapters(
      ExpectRule rule, Observation observed, Map<String, Expected> counts) {
    Expected devices =
        Objects.requireNonNullElse(counts.remove(rule.resource()), new Expected(0, SELECTED, 0));
    if (rule.label().isEmpty() || observed.labels().isPresent()) {
      counts.put(rule.resource(), devices.declaring(count(rule, observed).orElseThrow()));
    }
  }

  private Failures failures(String name, Expected expected, Observation observed) {
    if (expected.thirdParty()) {
      return DraView.isDriver(name)
          ? Failures.NONE
          : hardware.ofVendor(
              observed, name, expected.count() - observed.kubeletCount(name).orElse(0));
    }
    return observed
        .sent(name)
        .map(pool ->
            hardware.ofPool(observed, pool, lacking(expected, pool), expected.declaredAdapters()))
        .orElse(Failures.NONE);
  }

  /** A shared pool's devices are slots, so its adapters say how much hardware it lacks. */
  private static int lacking(Expected expected, ResourceStatus pool) {
    int devices = expected.count() - pool.getHealthy() + pool.getAwaited();
    return Math.max(
        expected.lackingAdapters(pool), pool.hasAdapters() ? Math.min(devices, 1) : devices);
  }

  /**
   * The resources that have left the config while pods hold them. They stay in counts.json with no
   * devices, so that both pods of a rollout know of them.
   */
  private List<String> withdrawnInUse(Observation observed) {
    return highest.all().entrySet().stream()
        .filter(peak -> observed.status().isPresent() && peak.getValue().devices() == 0)
        .map(Map.Entry::getKey)
        .filter(name ->
            observed.sent(name).map(ResourceStatus::getEmptied).orElse(true)
                && observed.listedCount(name).orElse(0) == 0
                && !observed.kubelet().podsUsing(name).isEmpty())
        .toList();
  }

  private List<String> confirmedLosses(Observation observed, Map<String, Expected> counts) {
    return observed.sent().stream()
        .filter(ResourceStatus::getServingLastGood)
        .map(ResourceStatus::getName)
        .filter(name ->
            counts.containsKey(name)
                && firstRule(rules, name, observed.labels())
                    .filter(rule -> !(rule.source() instanceof ExpectRule.Highest))
                    .flatMap(rule -> count(rule, observed))
                    .equals(Optional.of(0)))
        .toList();
  }

  private void apply(
      ExpectRule rule, boolean isThirdParty, Observation observed, Map<String, Expected> counts) {
    if (rule.source() instanceof ExpectRule.Highest && !isThirdParty) {
      return;
    }
    Expected recorded = counts.remove(rule.resource());
    // Until the labels are known, it is not known whether a rule for some nodes applies.
    if (rule.label().isEmpty() || observed.labels().isPresent()) {
      int adapters = recorded == null ? 0 : recorded.adapters();
      count(rule, observed)
          .map(count -> new Expected(count, source(rule), adapters, isThirdParty))
          .ifPresent(expected -> counts.put(rule.resource(), expected));
    }
  }

  /** The kubelet lists no device of a resource that a DRA driver serves. */
  private static void excuseServedByDra(
      DraView dra, Observation observed, Map<String, Expected> counts) {
    List<String> drivers =
        counts.entrySet().stream()
            .filter(entry -> DraView.isDriver(entry.getKey()) && entry.getValue().count() > 0)
            .map(Map.Entry::getKey)
            .toList();
    counts.replaceAll((name, expected) ->
        observed.sent(name).isEmpty()
                && observed.listedCount(name).orElse(0) == 0
                && dra.serves(name, drivers)
            ? new Expected(0, "a DeviceClass that serves it", 0, expected.thirdParty())
            : expected);
  }

  private static Optional<ExpectRule> firstRule(
      List<ExpectRule> among, String resource, Optional<Map<String, String>> labels) {
    return among.stream()
        .filter(
            rule -> rule.resource().equals(resource) && labels.map(rule::appliesTo).orElse(true))
        .findFirst();
  }

  /** The highest counts of Holdfast's own plugin. They also apply while it does not answer. */
  private Map<String, Expected> recordOwn(Observation observed) {
    // During a rollout only the owner writes, so that neither pod overwrites the other's counts.
    boolean owner = observed.hasRole(Role.ROLE_OWNER);
    if (observed.status().isPresent() && !(owner && wasOwner)) {
      highest.reload();
    }
    wasOwner = observed.status().isEmpty() ? wasOwner : owner;
    if (observed.status().isPresent()) {
      unrecorded.clear();
    }
    Map<String, Expected> counts = new TreeMap<>(unrecorded);
    // A resource counts as removed only if the whole config is understood and does not have it.
    if (observed.status().filter(Expectations::knowsItsPools).isEmpty()) {
      highest
          .all()
          .forEach((name, peak) -> {
            if (peak.devices() > 0) {
              counts.put(name, new Expected(peak.devices(), HIGHEST, peak.adapters()));
            }
          });
    } else if (owner) {
      forgetRemoved(observed);
    }
    Set<String> onRecord = highest.all().keySet();
    for (ResourceStatus resource : observed.sent()) {
      IntUnaryOperator stillGone = gone -> hardware.stillGone(observed, resource.getName(), gone);
      HighestCounts.Peak peak =
          owner ? highest.record(resource, stillGone) : highest.preview(resource, stillGone);
      // A pool works with the devices that it has while more are on their way from another pool. A
      // pool that an upgrade adds gets those only when the old pod has gone.
      boolean comesWithUpgrade = !owner && !onRecord.contains(resource.getName());
      int pending =
          resource.getHealthy() > 0 || comesWithUpgrade
              ? Math.min(resource.getPending(), peak.devices())
              : 0;
      // A yielding old pod also reads the new pool from the ConfigMap, but it does not register the
      // pool, so it expects no devices of it.
      int count =
          comesWithUpgrade && observed.hasRole(Role.ROLE_YIELDING) ? 0 : peak.devices() - pending;
      // After a reboot the list can have IDs that are there only for their pods.
      count = resource.getAwaited() > 0 ? Math.max(count, resource.getHealthy()) : count;
      String source = peak.devices() == resource.getSelected() ? SELECTED : HIGHEST;
      Expected expected = new Expected(count, source, peak.adapters());
      counts.put(resource.getName(), expected);
      if (comesWithUpgrade && count > 0) {
        unrecorded.put(resource.getName(), expected);
      }
    }
    return counts;
  }

  /** A removed resource stays on record while pods may hold it, so that its alert lasts. */
  private void forgetRemoved(Observation observed) {
    highest.removeIf(name ->
        observed.sent(name).isEmpty()
            && observed.kubelet().pods().isPresent()
            && observed.kubelet().podsUsing(name).isEmpty());
    highest.all().keySet().stream()
        .filter(name -> observed.sent(name).isEmpty())
        .forEach(highest::withdraw);
  }

  private static boolean knowsItsPools(PluginStatus plugin) {
    return plugin.getConfigFilesList().stream()
            .allMatch(file -> file.getErrorsCount() == 0 || file.getServingLastGood())
        && plugin.getFaultsList().stream()
            .noneMatch(fault -> fault.getKind() == NodeFault.Kind.LABELS_UNKNOWN)
        // Beside an old pod, no config at all means a wrong path or ConfigMap.
        && (plugin.getRole() == Role.ROLE_OWNER || plugin.getConfigFilesCount() > 0);
  }

  private Optional<Integer> count(ExpectRule rule, Observation observed) {
    return switch (rule.source()) {
      case ExpectRule.Fixed(int count) -> Optional.of(count);
      case ExpectRule.Adapters(int count) -> Optional.of(count);
      case ExpectRule.FromLabel(String key, int multiplier) ->
          Optional.ofNullable(observed.labels().orElse(Map.of()).get(key))
              .filter(value -> value.matches("[0-9]{1,4}"))
              .map(value -> Integer.parseInt(value) * multiplier);
      case ExpectRule.FromPci(String vendor, String classPrefix, int multiplier) ->
          pci.count(vendor, classPrefix).map(count -> count * multiplier);
      case ExpectRule.Highest _ -> Optional.of(thirdParty.highest(rule.resource()));
    };
  }

  private static String source(ExpectRule rule) {
    return switch (rule.source()) {
      case ExpectRule.Fixed _, ExpectRule.Adapters _ -> "WATCHDOG_EXPECT";
      case ExpectRule.FromLabel label -> "the label " + label.key();
      case ExpectRule.FromPci pci -> "the PCI functions of vendor " + pci.vendor();
      case ExpectRule.Highest _ -> HIGHEST;
    };
  }
}
