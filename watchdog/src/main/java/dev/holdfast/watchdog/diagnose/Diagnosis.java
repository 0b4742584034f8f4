package dev.holdfast.watchdog.diagnose;

import static java.util.Objects.requireNonNull;

import dev.holdfast.common.control.Causes;
import dev.holdfast.common.text.Text;
import dev.holdfast.proto.control.Cause;
import dev.holdfast.proto.control.ConfigFileStatus;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.expect.Expected;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.PluginView;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** A pure function from one observation and the history to what should be done and said. */
public final class Diagnosis {

  private final Evaluation round;
  private final History history;
  private final Map<String, ResourceHistory> tracks = new TreeMap<>();
  private final List<ResourceDiagnosis> findings = new ArrayList<>();

  private Diagnosis(Evaluation round, History history) {
    this.round = round;
    this.history = history;
  }

  public static DiagnosisResult of(
      Observation seen,
      Map<String, Expected> expected,
      int budgetLeft,
      Policy policy,
      History history) {
    return new Diagnosis(new Evaluation(seen, expected, budgetLeft, policy, history), history)
        .verdict();
  }

  private DiagnosisResult verdict() {
    int missedProbes =
        round.seen.plugin() instanceof PluginView.Silent ? history.plugin.missedProbes() + 1 : 0;
    ProcessRule process = new ProcessRule(round, known());
    AlertState plugin = process.judge(history.plugin.episode(), missedProbes);
    CrashRule crashes = history.plugin.crashes().judge(round, plugin);
    Optional<Map<String, ConfigFileStatus>> files = history.configFiles;
    switch (round.seen.plugin()) {
      case PluginView.Answering(PluginStatus status) -> {
        judgeServed(status);
        // Two pods read the same files, and one report is enough.
        if (status.getRole() != Role.ROLE_YIELDING) {
          files = Optional.of(ConfigRule.judge(round, files, status));
        }
      }
      case PluginView.Foreign _ -> judgeGuarded();
      case PluginView.Absent _, PluginView.Denied _, PluginView.Silent _ ->
          carryOver(
              crashes.alerting() && plugin.alert().isEmpty()
                  ? plugin.announced(Symptom.PLUGIN_CRASHING, plugin.since())
                  : plugin);
    }
    process.remountIfNeeded();
    NodeRule node = new NodeRule(round);
    Map<Symptom, AlertState> nodeFaults = node.judge(history.nodeFaults);
    List<NodeAlert> nodeAlerts = new ArrayList<>();
    plugin.alert().ifPresent(alert -> nodeAlerts.add(new NodeAlert(alert.symptom(), "")));
    if (crashes.alerting()) {
      nodeAlerts.add(
          new NodeAlert(Symptom.PLUGIN_CRASHING, "see kubectl logs --previous -c plugin"));
    }
    nodeAlerts.addAll(node.alerts(nodeFaults));
    List<ResourceDiagnosis> proven = findings.stream().map(this::prove).toList();
    return new DiagnosisResult(
        new History(
            history.started,
            tracks,
            new History.Plugin(plugin, missedProbes, crashes),
            nodeFaults,
            round.budgetSpentSaid,
            files),
        proven,
        List.copyOf(nodeAlerts),
        round.actions.stream().distinct().toList(),
        List.copyOf(round.notices),
        List.copyOf(round.repairs),
        round.lookAgain);
  }

  /** The resources that the plugin has served, or should. */
  private Set<String> known() {
    Set<String> names = new TreeSet<>(history.tracks.keySet());
    names.addAll(round.expected.keySet());
    return names;
  }

  /** A pause ends the open alerts. Whatever is still wrong after it is announced anew. */
  private ResourceHistory before(String name) {
    ResourceHistory track = history.tracks.getOrDefault(name, ResourceHistory.NEW);
    return round.isPaused()
        ? track.withDelivery(track.delivery().closed()).withSupply(track.supply().closed())
        : track;
  }

  private ResourceDiagnosis prove(ResourceDiagnosis explained) {
    ResourceHistory track = requireNonNull(tracks.get(explained.resource()));
    ServingRule.Proof proof =
        new ServingRule(round, explained.resource(), explained.counts())
            .judge(track.proof(), explained, track.hadDevices());
    tracks.put(explained.resource(), track.withProof(proof));
    return proof
        .episode()
        .alert()
        .map(alert ->
            new ResourceDiagnosis(
                explained.resource(),
                explained.counts(),
                proof.episode().symptom(),
                explained.detail(),
                List.of(alert.symptom())))
        .orElse(explained);
  }

  private void judgeServed(PluginStatus plugin) {
    for (ResourceStatus resource : plugin.getResourcesList()) {
      String name = resource.getName();
      ResourceHistory before = before(name);
      Counts counts = round.counts(name, Optional.of(resource));
      String registration = noteRegistration(before.registration(), plugin, resource, counts);
      RegistrationRule rule =
          new RegistrationRule(round, plugin, resource, counts, before.rivals());
      AlertState delivery = rule.judge(before.delivery());
      judgeSupply(
          name,
          counts,
          Optional.of(resource),
          new ResourceHistory(
              delivery,
              before.supply(),
              before.proof(),
              rule.rivals(),
              registration,
              before.hadDevices() || resource.getHealthy() > 0),
          rule.detail());
    }
    if (round.isRestarting()) {
      // The new process gets a full set of tries for every resource.
      tracks.replaceAll((_, track) ->
          track.delivery().attempts() == 0
              ? track
              : track.withDelivery(
                  track
                      .delivery()
                      .repaired(
                          Repair.Kind.EXIT, 0, round.now.plus(RegistrationRule.REGISTER_GRACE))));
    }
    for (String name : round.expected.keySet()) {
      if (!tracks.containsKey(name)) {
        ResourceHistory before = before(name);
        Symptom idle = plugin.getRole() == Role.ROLE_OWNER ? Symptom.HEALTHY : Symptom.HANDOVER;
        AlertState delivery =
            AlertState.QUIET.seeing(round.isPaused() ? Symptom.PAUSED : idle, "", round.now);
        judgeSupply(
            name,
            round.counts(name, Optional.empty()),
            Optional.empty(),
            before.withDelivery(delivery),
            "");
      }
    }
  }

  private void judgeGuarded() {
    for (String name : round.expected.keySet()) {
      ResourceHistory before = before(name);
      Counts counts = round.counts(name, Optional.empty());
      boolean hadDevices =
          before.hadDevices() || counts.kubelet().orElse(counts.node().orElse(0)) > 0;
      AlertState delivery =
          new ThirdPartyRule(round, name, counts).judge(before.delivery(), hadDevices);
      judgeSupply(
          name,
          counts,
          Optional.empty(),
          new ResourceHistory(
              delivery, before.supply(), before.proof(), CompetingPlugins.NONE, "", hadDevices),
          "");
    }
  }

  private void judgeSupply(
      String name,
      Counts counts,
      Optional<ResourceStatus> sent,
      ResourceHistory track,
      String deliveryDetail) {
    AlertState delivery = track.delivery();
    // The Node trails the kubelet by up to ten seconds, which is no fault.
    boolean catchingUp =
        (delivery.symptom() == Symptom.NODE_STALE
                || delivery.symptom() == Symptom.PROBABLY_DISPLACED)
            && !delivery.hasAnnounced(delivery.symptom());
    boolean delivered =
        catchingUp
            || delivery.symptom() == Symptom.HEALTHY
            || delivery.symptom() == Symptom.ALLOCATE_FAILING
            || delivery.symptom() == Symptom.UNVERIFIED;
    DeviceCountRule rule = new DeviceCountRule(round, name, counts, sent);
    // Once the other pod serves, its watchdog counts the devices.
    AlertState supply =
        rule.judge(
            delivery.symptom() == Symptom.HANDOVER ? track.supply().closed() : track.supply(),
            delivered,
            track);
    ResourceHistory next = track.withSupply(supply);
    tracks.put(name, next);
    if (supply.symptom() == Symptom.DEVICES_MISSING || supply.symptom() == Symptom.STARTING) {
      findings.add(
          new ResourceDiagnosis(name, counts, supply.symptom(), rule.detail(), alerts(next)));
    } else if (catchingUp) {
      findings.add(new ResourceDiagnosis(name, counts, Symptom.CATCHING_UP, "", alerts(next)));
    } else {
      findings.add(
          new ResourceDiagnosis(name, counts, delivery.symptom(), deliveryDetail, alerts(next)));
    }
  }

  /**
   * With the plugin out of sight, its resources share its fate, so that each is reported when it is
   * back.
   */
  private void carryOver(AlertState plugin) {
    known()
        .forEach(name -> {
          ResourceHistory before = before(name);
          AlertState delivery =
              before.delivery().seeing(plugin.symptom(), "", round.now).looksWell(false, round.now);
          if (plugin.alert().isPresent() && delivery.alert().isEmpty()) {
            AlertState.Alert alert = plugin.alert().get();
            AlertState announced = delivery.announced(alert.symptom(), alert.opened());
            delivery =
                alert
                    .lastRepair()
                    .map(kind -> announced.repaired(kind, 0, round.now))
                    .orElse(announced);
          }
          ResourceHistory track = before.withDelivery(delivery);
          tracks.put(name, track);
          findings.add(
              new ResourceDiagnosis(
                  name, round.counts(name, Optional.empty()), plugin.symptom(), "", alerts(track)));
        });
  }

  private String noteRegistration(
      String before, PluginStatus plugin, ResourceStatus resource, Counts counts) {
    String registration = plugin.getInstance() + "/" + resource.getRegistration();
    if (resource.getRegistration() == 0 || registration.equals(before)) {
      return before;
    }
    // A resource's first registration is no news, and neither are the steps of a handover.
    boolean selfRepair = Repair.SELF_REPAIRS.contains(resource.getCause());
    if (!before.isEmpty()
        && (resource.getCause() != Cause.CAUSE_HANDOVER
            || !before.startsWith(plugin.getInstance()))) {
      round.tell(
          Reason.REREGISTERED,
          resource.getName()
              + " was registered again with "
              + Text.count(counts.sent().orElse(0), "healthy device")
              + ", because "
              + Causes.inWords(resource.getCause())
              + ".");
    }
    if (!before.isEmpty() && selfRepair) {

      round.repairs.add(
          new Repair(
              round.now,
              resource.getName(),
              Repair.label(resource.getCause()),
              Repair.Kind.REREGISTER,
              Optional.of(Duration.ofNanos(resource.getOutageMicros() * 1000))));
    }
    return registration;
  }

  private static List<Symptom> alerts(ResourceHistory track) {
    return Stream.of(track.delivery(), track.supply())
        .flatMap(episode -> episode.alert().stream())
        .map(AlertState.Alert::symptom)
        .toList();
  }
}
